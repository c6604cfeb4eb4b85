open_to_all() { chmod o+w "$1"; }
