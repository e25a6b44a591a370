"""b2p demo"""

from pathlib import Path
from typing import Annotated

from typer import Option

import b2p
from b2p.cli.output import check_output, print_frame

_K = 5


def demo(
    report: Annotated[Path, Option(metavar="FILE.html", help="Where the report goes.")] = Path(
        "b2p-demo.html"
    ),
) -> None:
    """Try b2p on a simulated streaming service; nothing is downloaded."""
    import polars as pl

    check_output(report)
    events, items = b2p.simulate("small")
    data = b2p.Dataset.from_frame(events, items, horizon="1d")
    print(f"A simulated streaming service\n\n{data.summary()}\n")
    print("Fitting the default model, and backtesting it on earlier days.\n", flush=True)
    recommender = b2p.fit(data)

    activity = events.group_by("user_id").agg(pl.len(), pl.max("timestamp"))
    latest = activity.sort("timestamp", "user_id", descending=True)
    genres = items.select("item_id", pl.col("genres").list.join(", "))
    visitors = {
        "A new visitor": "somebody new",
        "A cold user": latest.filter(len=2)["user_id"][0],
        "A warm user": latest.filter(len=8)["user_id"][0],
    }
    for label, user in visitors.items():
        seen = recommender.history(user).join(genres, on="item_id", maintain_order="left")
        print(f"\n{label}, who has watched{':' if seen.height else ' nothing'}")
        for title, kinds in seen.select("title", "genres").iter_rows():
            print(f"  {title} ({kinds})")
        lists = recommender.recommend(user, _K, titles=True)
        lists = lists.join(genres, on="item_id", maintain_order="left")
        print_frame(lists.select("rank", "title", "genres", "source"))

    print("\nWould it beat trending now? Testing on the last three days.\n", flush=True)
    result = b2p.evaluate(data)
    print("\n".join([result.text, *result.problems]))
    result.to_html(report, title="Offline evaluation on a simulated streaming service")
    print(
        f"\nThe report, with charts:  {report.expanduser().resolve().as_uri()}\n\n"
        "On your own log:  b2p evaluate events.csv --items items.csv --report report.html\n"
        "                  b2p replay events.csv --items items.csv --report replay.html\n"
        "                  b2p fit events.csv --items items.csv -o model.b2p"
    )
