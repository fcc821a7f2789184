# A poisoned buffer goes out: dead beef, twice in a row, anywhere in a payload.
# Random data would soon match a shorter pattern.
payload contains de:ad:be:ef:de:ad:be:ef
