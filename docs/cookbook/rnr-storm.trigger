# Three RNR NAKs in any 50 us, on all QPs together: receivers are running out of buffers.
3 times rnr within 50us
