# A poisoned buffer goes out: dead beef, with any fourth byte.
payload[0:4] == de:ad:be:xx
