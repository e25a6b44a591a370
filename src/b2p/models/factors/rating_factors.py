"""The scorer of factor models for ratings: r(u, i) = μ + b_i + b_u + x_u · q_i."""

from dataclasses import dataclass

from b2p.data.dataset import Dataset
from b2p.data.ratings import need_ratings
from b2p.data.stored import stored
from b2p.kernels.arrays import Floats, Sparse
from b2p.models.bias import LiveBiases
from b2p.models.factors.item_factors import ItemFactors
from b2p.ranking.queries import Queries
from b2p.ranking.summing import Term, scores_of


def residuals(data: Dataset, name: str, biases: LiveBiases) -> Sparse:
    """What the biases leave of the ratings, for the factors to explain."""
    need_ratings(data.state, name)
    return biases.now(data.state).residuals(data.state.histories)


@stored("rating factors")
@dataclass(frozen=True, eq=False)
class RatingFactors(ItemFactors):
    """The biases follow updates, so an item newer than the factors is scored by its ratings."""

    biases: LiveBiases
    ridge: tuple[float, float] | None  # as `solve_rows` takes it; None to project

    def fold_in(self, queries: Queries) -> Floats:
        rows = self.known(self.biases.now(queries.state).residuals(queries.seen))
        if self.ridge is None:
            return self.summed(rows, self.factors)
        return self.solved(rows, False, self.ridge)

    def terms(self, queries: Queries) -> list[Term]:
        biases = [term._replace(source=self.source) for term in self.biases.terms(queries)]
        return biases + super().terms(queries)

    def predict(self, queries: Queries, items: Sparse) -> Floats:
        tastes = scores_of(super().terms(queries), queries, items)
        return self.biases.predict(queries, items) + tastes
