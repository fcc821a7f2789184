# Direction 0 carries 1,000 data packets in any 50 us, which is 20 million a second.
1000 times infiniband and dir == 0 within 50us
