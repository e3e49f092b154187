"""The forms that several pages share."""
