from pathlib import Path


def test_the_demo_shows_three_lists_and_ends_in_the_report(b2p_command):
    status, out, _ = b2p_command("demo")
    assert status == 0
    order = ["A new visitor", "A cold user", "A warm user", "All users:", "b2p-demo.html"]
    assert sorted(order, key=out.index) == order
    assert "simulated" in Path("b2p-demo.html").read_text(encoding="utf-8").split("<h1>")[0]
