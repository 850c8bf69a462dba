"""BERTSUM on ModernBERT-base over whole PubMed papers, for accelerators. Not yet run.

extsum train --config bertsum_pubmed_modernbert --workdir runs/bertsum_pubmed_modernbert
"""

from extsum_jax import load_config
from extsum_jax.config import data_path


def get_config():
    config = load_config("bertsum_arxiv_modernbert")
    config.data.train = data_path("pubmed/train.txt*")
    config.data.validation = data_path("pubmed/val.txt*")
    config.data.test = data_path("pubmed/test.txt*")
    config.data.public = data_path("pubmed")
    return config
