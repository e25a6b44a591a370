"""Mult-VAE's settings."""

from dataclasses import dataclass

from b2p.models.settings import Range, setting


@dataclass(frozen=True, kw_only=True)
class Recipe:
    hidden: int = setting(
        256, "The width of both tanh layers.", at_least=1, at_most=4096, tune=(128, 256, 512)
    )
    latent: int = setting(64, "The size of z.", at_least=1, at_most=4096, tune=(16, 32, 64, 128))
    dropout: float = setting(
        0.5, "The share of a history that training hides.", at_most=0.99, tune=Range(0.1, 0.8)
    )
    beta: float = setting(
        0.2,
        "β, the weight that the KL term reaches halfway through training.",
        at_most=1000,
        tune=Range(0.01, 1.0, log=True),
    )
    learning_rate: float = setting(
        0.003, "Adam's step size.", at_least=1e-9, tune=Range(5e-4, 1e-2, log=True)
    )
    batch: int = setting(256, "Users in each update.", at_least=1, at_most=16_384)
    epochs: int = setting(50, "Passes over the users, as far as max_updates allows.", at_least=1)
    max_updates: int = setting(
        1000,
        "Training stops after this many batches, which bounds its time.",
        at_least=1,
        tune=Range(50, 2000, log=True),
    )
    max_items: int = setting(
        10_000,
        "A larger catalogue is fitted on its leading items. Time and memory grow with this.",
        at_least=1,
    )
    seed: int = setting(0, "For the first weights, the order of users, dropout and z.")
