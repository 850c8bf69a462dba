"""ChunkSumm: convolutions over the token states of disjoint blocks."""
