"""Summaries as files: text, JSON, Markdown, HTML, Parquet and highlighted PDF."""
