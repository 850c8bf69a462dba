"""The bundled default model, for papers, news, reports and meetings. Its card has its scores.

launch/bundle.sh general
"""

from extsum_jax import load_config
from extsum_jax.config import data_path


def get_config():
    config = load_config("coverage_cpu")
    # No corpus under a non-commercial licence.
    config.data.train = (
        data_path("pubmed/memsum/train_*") * 2
        + data_path("arxiv/memsum/train_*") * 2
        + data_path("frank/train.*") * 2
        + data_path("qmsum/train.*")
        + data_path("sumpubmed/train.*")
        + data_path("scisummnet/train.*")
        + data_path("neurips2025/train.*")
        + data_path("scitldr/train.*")
    )
    config.data.limits = (0, 0, 0)
    config.data.validation += data_path("frank/validation.*")
    config.data.hold_out += data_path("realsumm/test.*") + data_path("qmsum/validation.*")
    # Fitted to the median lengths of SciTLDR, FRANK, PubMed and SumPubMed.
    config.selection.length_law = (0.28, 0.835)
    config.data.public = config.data.train + config.data.validation
    return config
