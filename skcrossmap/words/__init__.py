"""The parts behind `Translator` and `Reranker`: what works on words, not on arrays."""
