"""The packed BERT encoder, its pretrained weights and the FlaxBertModel wrapper."""
