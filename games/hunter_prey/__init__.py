"""Hunters and prey that eat, breed and die."""
