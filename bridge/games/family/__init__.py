"""The rules of the chess family, with pieces as data: chess, Chess960, Sanki and xiangqi."""
