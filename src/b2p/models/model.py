"""What every model is: a frozen configuration that fits to a scorer."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

from b2p.data.dataset import Dataset
from b2p.errors import InputError
from b2p.models.infusion import Infused, Infusion
from b2p.models.settings import Setting
from b2p.ranking.scorer import Scorer

MODELS: dict[str, type["Model"]] = {}


@dataclass(frozen=True, kw_only=True)
class Model(ABC):
    name: ClassVar[str]

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            MODELS[cls.name] = cls

    def __post_init__(self) -> None:
        for field, declared in self.declared():
            value = getattr(self, field.name)
            if field.type is not Model:
                value = declared.checked(field.name, field.type, value)
                object.__setattr__(self, field.name, value)
            elif not isinstance(value, Model):
                raise InputError(f"{field.name} must be a model, such as EASE(), not {value!r}")

    @abstractmethod
    def fit(self, data: Dataset) -> Scorer: ...

    def fit_infused(self, data: Dataset, infusion: Infusion) -> Scorer:
        """This model with Metadata Infusion, as B2P's backbone."""
        return Infused(self.fit(data), infusion, rescale=True)

    @classmethod
    def declared(cls) -> Iterator[tuple["dataclasses.Field[Any]", Setting]]:
        return ((field, field.metadata["setting"]) for field in dataclasses.fields(cls))

    def settings(self) -> dict[str, Any]:
        """As `--set` and `models.create` take them: a model inside is its name and dotted keys."""
        flat = {}
        for field in dataclasses.fields(self):
            value = flat[field.name] = getattr(self, field.name)
            if isinstance(value, Model):
                flat[field.name] = value.name
                flat |= {f"{field.name}.{key}": inner for key, inner in value.settings().items()}
        return flat
