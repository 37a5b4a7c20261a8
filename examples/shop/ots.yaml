vars:
  loyal_from: 3 # orders
