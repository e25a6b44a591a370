from b2p.report import parts

X = '"><x>'
KEY = parts.Key(X, X, X)


def test_every_part_escapes_its_text():
    cell = parts.Cell(X, X, key=KEY)
    blocks = [
        parts.Text(X),
        parts.Bullets([X]),
        parts.Facts([(X, X)]),
        parts.Table(X, [X, X], [[cell, X], [X, cell]]),
        parts.Row([parts.Chart(X, X, [KEY], X)]),
        parts.Folded(X, [parts.Ranking(X, [(X, True), (X, False)], KEY)]),
    ]
    sections = [parts.Section(X, blocks), parts.Section("Empty", [])]
    html = parts.Page(X, X, X, [parts.Card(X, X, X, [X], detail=X)], [X], [X], sections, X).html()
    assert "<x>" not in html
    assert html.count("&#34;&gt;&lt;x&gt;") == 45
    assert "Empty" not in html
