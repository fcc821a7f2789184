# The first sequence error NAK.
nak and aeth.syndrome.error_code == 0
