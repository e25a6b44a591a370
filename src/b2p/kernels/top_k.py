"""The one kernel that ranks: sum a query's picks and select from the sums as they appear.

Items go in blocks of 32. The same weighted sum over each row's block maxima bounds every score in
a block from above, so blocks that cannot reach the list are never read. Rounding is monotonic and
both sums run in the same order, which makes the bound, and so the list, exact. In a wide
catalogue, groups of 32 blocks are bounded in the same way first, and sparse entries that are few
and far between are tried one by one, so that the cost follows them and not the catalogue.
"""

import numpy as np

from b2p.kernels.arrays import Address, Codes, Floats, Indices, Longs, Mask, Records
from b2p.kernels.candidates import (
    bound_each,
    close_listed,
    list_entries,
    offer_each,
    reopen,
    room_to_try,
)
from b2p.kernels.compiling import inlined, kernel
from b2p.kernels.lanes import LANES, add_scaled, at_least, first_bit, load, nonzero, repeated, store
from b2p.kernels.picks import (
    WIDE,
    block_at,
    gather,
    groups_at,
    part,
    release,
    sparse_entries,
    tiles_for,
    workspace,
)
from b2p.kernels.selection import VACANT, best_first, key_of, offer, place_of, room_for, score_of

_NO_END = np.float32(np.inf)


@inlined
def _bound_groups(own: Records, count: int, ceilings: Floats) -> None:
    for span in range(len(ceilings) // LANES):
        bounds = repeated(0.0)
        for p in range(count):
            if span * WIDE < own[p]["size"]:
                guide = own[p]["guide"] + 4 * groups_at(own[p]["size"])
                bounds = add_scaled(bounds, own[p]["reach"], load(guide, span))
        store(ceilings.ctypes.data, span, bounds)


@inlined
def _select(
    own: Records,
    bounded: int,
    count: int,
    ceilings: Floats,
    open_: Longs,
    places: Indices,
    keys: Longs,
    spill: Floats,
    more: int,
    tiles: Address,
) -> None:
    """Offer the blocks in which the first `bounded` picks leave hope."""
    blocks = 0
    for p in range(bounded):
        blocks = max(blocks, min(own[p]["size"], len(open_)))
    floor = score_of(keys[0])
    for group in range((blocks + LANES - 1) // LANES):
        if ceilings[group] < floor:
            continue
        bounds = repeated(0.0)
        for p in range(bounded):
            if group * LANES < own[p]["size"]:
                bounds = add_scaled(bounds, own[p]["reach"], load(own[p]["guide"], group))
        hopeful = at_least(bounds, floor) & ((1 << min(LANES, blocks - group * LANES)) - 1)
        while hopeful:
            block = group * LANES + first_bit(hopeful)
            scores = repeated(0.0)
            if tiles:
                for p in range(count):
                    if block < own[p]["size"]:
                        values = load(block_at(own[p], block, more, tiles), 0)
                        scores = add_scaled(scores, own[p]["weight"], values)
            else:  # The same, without a test for each pick.
                for p in range(count):
                    if block < own[p]["size"]:
                        scores = add_scaled(scores, own[p]["weight"], load(own[p]["values"], block))
            # A sum of exactly zero is no evidence: those items wait for the fill.
            entrants = at_least(scores, floor) & nonzero(scores) & open_[block]
            store(spill.ctypes.data, 0, scores)
            while entrants:
                lane = first_bit(entrants)
                offer(keys, key_of(spill[lane], places[block * LANES + lane]))
                entrants &= entrants - 1
            floor = score_of(keys[0])
            hopeful &= (hopeful - 1) & at_least(bounds, floor)


@inlined
def _largest_term(own: Records, count: int, item: int, more: int, tiles: Address) -> int:
    term = own[0]["term"]
    if term != own[count - 1]["term"]:
        largest, total = np.float32(-np.inf), np.float32(0)
        for p in range(count):
            total += part(own[p], item, more, tiles)
            if p + 1 == count or own[p + 1]["term"] != own[p]["term"]:
                wins = total > largest or (total == largest and own[p]["term"] < term)
                if wins and total != 0:
                    term, largest = own[p]["term"], total
                total = np.float32(0)
    return int(term)


@inlined
def _close(open_: Longs, item: int) -> None:
    open_[item // LANES] &= ~(1 << (item % LANES))


@kernel
def best_items(
    picks: Records,
    spans: Longs,
    sparse: Mask,
    seen_offsets: Longs,
    seen: Indices,
    allowed: Longs,
    order: Indices,
    places: Indices,
    k: int,
) -> tuple[Indices, Floats, Codes]:
    """Each query's items (-1 past the list's end), their scores, and the term behind each.

    `allowed` has a bit per item, 32 to an entry. `order` lists the items as ties are broken, and
    `places` is its inverse. Items with no evidence fill a short list in that order, under the
    term number that follows the last.
    """
    queries = len(seen_offsets) - 1
    items = np.full((queries, k), -1, np.int32)
    scores = np.zeros((queries, k), np.float32)
    terms = np.full((queries, k), len(sparse), np.uint8)
    own, sums, high = workspace(picks, spans, sparse, len(allowed))
    open_, keys, spill = allowed.copy(), room_for(k), np.empty(LANES, np.float32)
    tiles, wide = tiles_for(picks, spans), len(allowed) > WIDE
    ceilings = np.full(groups_at(len(allowed) // LANES + 1), np.inf, np.float32)
    tried = room_to_try(len(allowed) * wide, k)  # for as many entries as there are blocks
    for q in range(queries):
        more, products = queries - 1 - q, np.int64(tiles.ctypes.data) * (len(tiles) > 0)
        few = wide and not products and sparse_entries(picks, spans, sparse, q) <= len(tried.asked)
        dense, count = gather(picks, spans, sparse, q, own, sums, high, not few)
        in_blocks = dense if few else count
        if wide:
            _bound_groups(own, in_blocks, ceilings)
        for p in range(seen_offsets[q], seen_offsets[q + 1]):
            _close(open_, seen[p])
        keys[:] = VACANT
        size, closed, first = 0, 0, _NO_END
        if few:
            size = list_entries(picks, spans, sparse, q, open_, tried.asked)
            first = bound_each(own, dense, count, size, k, tried, ceilings)
        for turn in range(2):  # As a loop, each piece is compiled once.
            least, most = (first, _NO_END) if turn == 0 else (score_of(keys[0]), first)
            if size and least < most:
                closed = close_listed(tried, open_, order, keys, closed)
                closed = offer_each(
                    own, count, size, least, most, tried, open_, order, places, keys, closed
                )
            if turn == 0:
                _select(own, in_blocks, count, ceilings, open_, places, keys, spill, more, products)
        reopen(open_, tried.entered, closed)
        best_first(keys)
        found = 0
        while found < k and keys[found] != VACANT:
            item = order[place_of(keys[found])]
            items[q, found], scores[q, found] = item, score_of(keys[found])
            terms[q, found] = _largest_term(own, count, item, more, products)
            found += 1
        if found < k:
            for at in range(found):
                _close(open_, items[q, at])
            scored = found
            for place in range(len(order)):
                item = order[place]
                if open_[item // LANES] >> (item % LANES) & 1:
                    items[q, found] = item
                    scores[q, found] = min(0, scores[q, scored - 1]) if scored else 0
                    found += 1
                    if found == k:
                        break
            for at in range(scored):
                open_[items[q, at] // LANES] = allowed[items[q, at] // LANES]
        for p in range(seen_offsets[q], seen_offsets[q + 1]):
            open_[seen[p] // LANES] = allowed[seen[p] // LANES]
        release(picks, spans, sparse, q, sums, high, not few)
    return items, scores, terms
