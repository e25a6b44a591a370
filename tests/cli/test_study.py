import json

from tests.logs import random_log

QUICK = "--horizon", "1d", "--trials", 1, "--skip", "mult-vae", "--kappa", 0.3


def test_json_text_and_report(b2p_command, tmp_path):
    events, items = random_log(0, users=600, items=60, events=2000)
    events.write_csv("events.csv")
    items.write_parquet("items.parquet")
    command = "study", "events.csv", "--items", "items.parquet", *QUICK
    fixed = "--set", "b2p.theta=4", "--set", "item-knn.neighbours=7"
    status, out, err = b2p_command(*command, *fixed, "--json", "--report", "study.html")
    found = json.loads(out)
    assert (status, found["theta"], found["kappa"]) == (0, 4, {"2p": 0.3, "ease": 0.3})
    assert found["settings"]["item-knn"]["neighbours"] == 7
    assert "Skipped mult-vae: it was left out on request." in err
    assert (tmp_path / "study.html").read_text().count("<svg") == 4

    text = b2p_command(*command, *fixed).out
    assert text.startswith(found["verdict"])
    assert f"{found['tables']['table3'][0]['map']:.4f}" in text.split("Table 3")[1]
