"""The default model: a forecast of popularity and personal evidence, mixed as the log teaches.

forecast, lift and habits are the evidence. `mix` scores with it, `steps` replays the log's earlier
steps, `logit` learns the weights from them, and `guard` checks that they have earned their place.
"""
