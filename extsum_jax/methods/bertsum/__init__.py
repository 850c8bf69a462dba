"""BERTSUM: one score for each sentence's [CLS]."""
