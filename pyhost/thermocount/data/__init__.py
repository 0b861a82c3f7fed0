"""Pictures, video and labels, in the forms in which people store them."""

LONGEST_SIDE = 16384
