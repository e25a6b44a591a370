import pytest

from b2p.data.reading import parse_instant, read_items


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("08. Mrz 24", "2024-03-08"),
        ("Freitag, 8. März 2024 um 14:30", "2024-03-08 14:30"),
        ("1er févr. 2024", "2024-02-01"),
        ("08-août-24 09:05:01", "2024-08-08 09:05:01"),
        ("8 de diciembre de 2024", "2024-12-08"),
        ("8/out/2024", "2024-10-08"),
        ("8 listopada 2024", "2024-11-08"),
        ("8 марта 2024 г.", "2024-03-08"),
        ("3/17/2024 2:30:00 p. m.", "2024-03-17 14:30"),
        ("Sun Mar 17 2024 14:30:00 GMT+0100 (Mitteleuropäische Zeit)", "2024-03-17 13:30"),
    ],
)
def test_dates_in_other_languages(written, meant):
    assert parse_instant(written) == parse_instant(meant)


def test_a_catalogue_that_knows_only_the_month(write):
    items = read_items(write("id,published\n1,März 2024\n2,March 2024\n3,03/2024\n"))
    assert set(items["published"]) == {parse_instant("2024-03-01")}
