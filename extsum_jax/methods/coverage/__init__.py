"""The coverage model: a forecast of the n-grams that a summary will hold."""
