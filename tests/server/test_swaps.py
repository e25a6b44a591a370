import shutil

import b2p
from b2p.cli import run
from tests.server.counting import counts_in
from tests.server.load import more, under_load
from tests.serving import Server, eventually


def test_refits_and_swaps_fail_no_request_and_count_each_event_once(model, fitted):
    def swapped(change):
        before = server.status["counts"]["swaps"]
        change()
        eventually(lambda: server.status["counts"]["swaps"] > before)

    files = [str(fitted.with_name("events.csv")), f"{model}.sqlite"]
    with Server(model, "--refit", "never") as server:
        with under_load(server.url) as load:
            eventually(more(load.writes))
            swapped(lambda: run(["fit", *files, "--model", "ease", "-o", str(model)]))
            assert server.status["model"]["name"] == "ease"

            good = model.read_bytes()
            for bad in (good[: len(good) // 2], b"not a model"):
                before = server.status["faults"]
                model.write_bytes(bad)
                eventually(lambda: server.status["faults"] != before)  # noqa: B023
                eventually(more(load.reads))
                assert server.status["model"]["name"] == "ease"
            swapped(lambda: model.write_bytes(good))
            swapped(lambda: server.call("POST", "/v1/refit"))
        assert set(load.reads) == set(load.writes) == {200}
        eventually(lambda: server.status["faults"] == {})

        # An erasure saves what the server holds, which shows what it has counted.
        server.call("DELETE", "/v1/users/user-9-id")
        wanted = counts_in(fitted) + load.acknowledged
        assert counts_in(model) == {pair: n for pair, n in wanted.items() if pair[0] != "user-9-id"}


def test_a_scheduled_refit_learns_from_the_log_and_only_when_there_is_news(model):
    def sources():
        return {entry["source"] for entry in server.get("/v1/items/late/similar", k=1)["items"]}

    with Server(model, "--refit", "0.1s") as server:
        assert not server.status["model"]["refitting"]
        server.post(
            *(
                {"user_id": n, "item_id": item}
                for n in range(50)
                for item in ("late", "i50", f"i{n}")
            )
        )
        assert sources() != {"ease"}
        eventually(lambda: server.status["counts"]["swaps"])
        assert (sources(), server.listed(item_id="late", k=1)) == ({"ease"}, ["i50"])
        assert b2p.load(model).history(7).height == 3
        eventually(lambda: not server.status["model"]["refitting"])
        assert [server.status["model"]["refitting"] for _ in range(100)] == [False] * 100


def test_an_erased_user_stays_erased_through_restarts_refits_and_older_files(model, fitted):
    def holders():
        files = [path for path in model.parent.iterdir() if path.is_file()]
        return [path.name for path in files if gone.encode() in path.read_bytes()]

    gone, others = "user-2-id", ["user-1-id", "user-3-id", "last"]
    with Server(model) as server:
        server.post(
            *({"user_id": u, "item_id": "i59", "event_id": f"{u}!"} for u in (gone, *others))
        )
        before = [server.get(f"/v1/users/{user}") for user in others]
        model.with_name(".model.b2p.0123abcd.part").write_bytes(model.read_bytes())  # of a crash
        assert len(holders()) == 3

        def check():
            assert holders() == []
            held = server.get(f"/v1/users/{gone}")
            assert {part: value for part, value in held.items() if value} == {"user_id": gone}
            assert server.listed(user_id=gone) == server.listed()
            assert [server.get(f"/v1/users/{user}") for user in others] == before

        server.call("DELETE", f"/v1/users/{gone}")
        check()
        assert server.status["counts"]["swaps"] == 0
        shutil.copyfile(fitted, model)
        eventually(lambda: server.status["counts"]["swaps"])
        check()
        server.kill()
        shutil.copyfile(fitted, model)
        server.start()
        eventually(lambda: not holders())
        check()
        server.call("POST", "/v1/refit")
        eventually(lambda: server.status["counts"]["swaps"])
        check()

        server.post({"user_id": gone, "item_id": "i1"})  # They may come back, as someone new.
        assert server.history(gone) == ["i1"]
        assert run(["forget", str(model), gone]) == 0
        eventually(lambda: not server.history(gone))
        check()
        assert gone not in server.log
