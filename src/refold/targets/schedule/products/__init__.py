"""The kernels for sums of products: matrix products and convolutions, whatever their loops and layouts.

A tile of the result stays in registers, while each step of the sum multiplies a few vectors of one factor by a few
elements of the other. The first is read from panels of that width, into which it is packed unless it is read seldom.
"""
