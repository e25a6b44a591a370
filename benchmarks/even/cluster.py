"""The cases of `b2p.spark`, on a local cluster."""

from functools import cache, partial

from benchmarks.even.cases import case

_case = partial(case, sizes=("usual", "large"), once=True)


@cache
def _spark():
    import b2p.spark

    b2p.spark.session("local[*]")
    return b2p.spark


def _loaded(log):
    return _spark().load(log.saved("b2p"))


@case("spark.session", sizes=["usual"], once=True, linear=False)
def _(log):
    return _spark


@_case("spark.read")
def _(log):
    return partial(_spark().read, str(log.file("events")))


@_case("spark.fit")
def _(log):
    return partial(_spark().fit, str(log.file("events")), model="b2p", items=log.file("items"))


@_case("spark.load")
def _(log):
    return partial(_spark().load, log.saved("b2p"))


@_case("SparkRecommender.recommend")
def _(log):
    recommender = _loaded(log)
    return lambda: recommender.recommend().count()


@_case("SparkRecommender.stream")
def _(log):
    recommender = _loaded(log)
    return lambda: sum(map(len, recommender.stream(log.users["user_id"])))


@_case("SparkRecommender.write_lists")
def _(log):
    recommender = _loaded(log)
    return lambda: recommender.write_lists(log.path())


@_case("SparkRecommender.save")
def _(log):
    return partial(_loaded(log).save, log.path("b2p"))
