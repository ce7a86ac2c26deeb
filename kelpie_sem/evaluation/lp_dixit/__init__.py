"""LP-DIXIT: does an explanation help a language model guess the answer?"""
