"""Moves signed records between members over libp2p, without reading their payloads."""
