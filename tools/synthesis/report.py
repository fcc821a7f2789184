def show(limits, folder): return []
