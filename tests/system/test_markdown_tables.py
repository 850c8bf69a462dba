"""Names stay text in a Markdown table."""

from bs4 import BeautifulSoup
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from extsum_jax.system.markdown import markdown_table, markdown_text


@settings(max_examples=100)
@given(st.text("a1 #*_`<>[]()!&;~|\\", max_size=12).map(lambda text: f"b{text}b"))
@example("_old_ ~~run~~ &amp; __new__")
def test_a_cell_shows_what_it_was_given(name):
    html = MarkdownIt("js-default").render(markdown_table([["System", "R-1"], [name, name]]))
    cells = BeautifulSoup(html, "html.parser")("td")
    assert [cell.contents for cell in cells] == [[" ".join(name.split())]] * 2


def test_config_keys_read_as_typed_and_prices_are_no_formula():
    assert markdown_text("train.learning_rate=1e-4") == "train.learning_rate=1e-4"
    assert markdown_text("$5 or $6") == r"\$5 or \$6"
