"""Forecasts of a spread without a language model: fitted rates, predictors and their backtests."""
