"""Procedural streets, seen from a forward camera and from above."""

from viewsmith.scenes.streets.street import Label, Street, make_street

__all__ = ["Label", "Street", "make_street"]
