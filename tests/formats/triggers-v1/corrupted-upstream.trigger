# A bad ICRC under a good VCRC: the damage was done inside a switch, not on this link.
error.icrc and not error.vcrc
