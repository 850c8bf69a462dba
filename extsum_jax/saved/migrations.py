"""What earlier releases wrote, in today's terms. Files are migrated as they are read."""

from extsum_jax.system.storage import Tensors

_FORMAT_1_TABLES = {
    "style_keys": "profile_words",
    "style_profiles": "profiles",
    "style_law": "distance_regression",
    "length_law": "length_regression",
}


def current_tables(tables: Tensors) -> Tensors:
    if "counted" not in tables:  # another method's, whose names are its own
        return tables
    return {_FORMAT_1_TABLES.get(name, name): tables[name] for name in tables}
