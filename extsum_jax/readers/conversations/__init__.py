"""Transcripts, chats and mail, whose sentences have a speaker and a time."""
