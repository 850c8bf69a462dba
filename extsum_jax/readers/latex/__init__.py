"""LaTeX sources: macros are expanded, and then pylatexenc parses the result."""
