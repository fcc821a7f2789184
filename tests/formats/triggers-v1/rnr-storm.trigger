# Three RNR NAKs in 50 us: the receiver has run out of buffers.
3 times rnr within 50us
