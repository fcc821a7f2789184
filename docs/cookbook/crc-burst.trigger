# Five bad CRCs in any millisecond, rather than the odd one.
5 times error.icrc or error.vcrc or error.lpcrc within 1ms
