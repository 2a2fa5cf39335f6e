graph [
  directed 1
  node [
    id 0
    label "VLDB"
    type "venue"
  ]
  node [
    id 1
    label "SIGMOD"
    type "venue"
  ]
  node [
    id 2
    label "KDD"
    type "venue"
  ]
  node [
    id 3
    label "NeurIPS"
    type "venue"
  ]
  node [
    id 4
    label "ICML"
    type "venue"
  ]
  node [
    id 5
    label "WWW"
    type "venue"
  ]
  node [
    id 6
    label "Incremental Attention for Entity Resolution"
    type "paper"
    year 2012
    pages 11
  ]
  node [
    id 7
    label "Priya Park"
    type "author"
    affiliation "Tsinghua"
  ]
  node [
    id 8
    label "Vera Iyer"
    type "author"
    affiliation "University of Toronto"
  ]
  node [
    id 9
    label "Yusuf Khan"
    type "author"
    affiliation "TU Munich"
  ]
  node [
    id 10
    label "Adaptive Indexing for Entity Resolution"
    type "paper"
    year 2012
    pages 8
  ]
  node [
    id 11
    label "Umar Varga"
    type "author"
    affiliation "University of Toronto"
  ]
  node [
    id 12
    label "Incremental Attention for Time Series"
    type "paper"
    year 2012
    pages 17
  ]
  node [
    id 13
    label "Quentin Dubois"
    type "author"
    affiliation "TU Munich"
  ]
  node [
    id 14
    label "Scalable Indexing for Time Series"
    type "paper"
    year 2012
    pages 13
  ]
  node [
    id 15
    label "Rosa Novak"
    type "author"
    affiliation "ETH Zurich"
  ]
  node [
    id 16
    label "Robust Sampling for Query Planning"
    type "paper"
    year 2013
    pages 7
  ]
  node [
    id 17
    label "Emeka Mensah"
    type "author"
    affiliation "Tsinghua"
  ]
  node [
    id 18
    label "Hana Moreau"
    type "author"
    affiliation "Tsinghua"
  ]
  node [
    id 19
    label "Federated Sampling for Time Series"
    type "paper"
    year 2013
    pages 19
  ]
  node [
    id 20
    label "Dmitri Alvarez"
    type "author"
    affiliation "Tsinghua"
  ]
  node [
    id 21
    label "Dmitri Weber"
    type "author"
    affiliation "Tsinghua"
  ]
  node [
    id 22
    label "Approximate Attention for Time Series"
    type "paper"
    year 2013
    pages 9
  ]
  node [
    id 23
    label "Dmitri Novak"
    type "author"
    affiliation "ETH Zurich"
  ]
  node [
    id 24
    label "Nadia Mehta"
    type "author"
    affiliation "ETH Zurich"
  ]
  node [
    id 25
    label "Sparse Attention for Query Planning"
    type "paper"
    year 2013
    pages 9
  ]
  node [
    id 26
    label "Kavya Varga"
    type "author"
    affiliation "ETH Zurich"
  ]
  node [
    id 27
    label "Liam Moreau"
    type "author"
    affiliation "ETH Zurich"
  ]
  node [
    id 28
    label "Tessa Kowalski"
    type "author"
    affiliation "TU Munich"
  ]
  node [
    id 29
    label "Adaptive Partitioning for Time Series"
    type "paper"
    year 2013
    pages 24
  ]
  node [
    id 30
    label "Kofi Varga"
    type "author"
    affiliation "University of Toronto"
  ]
  node [
    id 31
    label "Noor Yilmaz"
    type "author"
    affiliation "TU Munich"
  ]
  node [
    id 32
    label "Incremental Indexing for Stream Processing"
    type "paper"
    year 2013
    pages 23
  ]
  node [
    id 33
    label "Emeka Varga"
    type "author"
    affiliation "ETH Zurich"
  ]
  node [
    id 34
    label "Liam Okafor"
    type "author"
    affiliation "University of Toronto"
  ]
  node [
    id 35
    label "Noor Silva"
    type "author"
    affiliation "TU Munich"
  ]
  node [
    id 36
    label "Robust Indexing for Time Series"
    type "paper"
    year 2013
    pages 22
  ]
  node [
    id 37
    label "Tessa Khan"
    type "author"
    affiliation "ETH Zurich"
  ]
  node [
    id 38
    label "Umar Dubois"
    type "author"
    affiliation "MIT"
  ]
  node [
    id 39
    label "Incremental Sampling for Code Search"
    type "paper"
    year 2013
    pages 21
  ]
  node [
    id 40
    label "Jonas Chen"
    type "author"
    affiliation "ETH Zurich"
  ]
  node [
    id 41
    label "Rosa Nguyen"
    type "author"
    affiliation "ETH Zurich"
  ]
  node [
    id 42
    label "Incremental Sampling for Time Series"
    type "paper"
    year 2014
    pages 24
  ]
  node [
    id 43
    label "Mei Romero"
    type "author"
    affiliation "University of Toronto"
  ]
  node [
    id 44
    label "Approximate Embeddings for Entity Resolution"
    type "paper"
    year 2014
    pages 9
  ]
  node [
    id 45
    label "Kavya Tanaka"
    type "author"
    affiliation "Tsinghua"
  ]
  node [
    id 46
    label "Ximena Horvat"
    type "author"
    affiliation "TU Munich"
  ]
  node [
    id 47
    label "Sparse Attention for Code Search"
    type "paper"
    year 2014
    pages 8
  ]
  node [
    id 48
    label "Amara Petrov"
    type "author"
    affiliation "Tsinghua"
  ]
  node [
    id 49
    label "Ben Sato"
    type "author"
    affiliation "Tsinghua"
  ]
  node [
    id 50
    label "Ivan Kaplan"
    type "author"
    affiliation "Tsinghua"
  ]
  node [
    id 51
    label "Incremental Indexing for Code Search"
    type "paper"
    year 2014
    pages 20
  ]
  node [
    id 52
    label "Elena Silva"
    type "author"
    affiliation "Tsinghua"
  ]
  node [
    id 53
    label "Ivan Brennan"
    type "author"
    affiliation "University of Toronto"
  ]
  node [
    id 54
    label "Adaptive Partitioning for Stream Processing"
    type "paper"
    year 2014
    pages 10
  ]
  node [
    id 55
    label "Hana Yilmaz"
    type "author"
    affiliation "MIT"
  ]
  node [
    id 56
    label "Robust Indexing for Stream Processing"
    type "paper"
    year 2014
    pages 12
  ]
  node [
    id 57
    label "Incremental Embeddings for Query Planning"
    type "paper"
    year 2014
    pages 8
  ]
  node [
    id 58
    label "Dmitri Adeyemi"
    type "author"
    affiliation "Tsinghua"
  ]
  node [
    id 59
    label "Robust Sampling for Code Search"
    type "paper"
    year 2014
    pages 11
  ]
  node [
    id 60
    label "Federated Sampling for Stream Processing"
    type "paper"
    year 2014
    pages 18
  ]
  node [
    id 61
    label "Ines Weber"
    type "author"
    affiliation "Tsinghua"
  ]
  node [
    id 62
    label "Sparse Sampling for Time Series"
    type "paper"
    year 2014
    pages 6
  ]
  node [
    id 63
    label "Mei Rossi"
    type "author"
    affiliation "TU Munich"
  ]
  node [
    id 64
    label "Scalable Embeddings for Code Search"
    type "paper"
    year 2015
    pages 23
  ]
  node [
    id 65
    label "Julia Weber"
    type "author"
    affiliation "Tsinghua"
  ]
  node [
    id 66
    label "Robust Attention for Entity Resolution"
    type "paper"
    year 2015
    pages 7
  ]
  node [
    id 67
    label "Leila Okafor"
    type "author"
    affiliation "TU Munich"
  ]
  node [
    id 68
    label "Adaptive Partitioning for Entity Resolution"
    type "paper"
    year 2015
    pages 23
  ]
  node [
    id 69
    label "Kofi Rossi"
    type "author"
    affiliation "University of Toronto"
  ]
  node [
    id 70
    label "Robust Sampling for Time Series"
    type "paper"
    year 2015
    pages 18
  ]
  node [
    id 71
    label "Scalable Partitioning for Time Series"
    type "paper"
    year 2015
    pages 14
  ]
  node [
    id 72
    label "Incremental Hashing for Stream Processing"
    type "paper"
    year 2015
    pages 6
  ]
  node [
    id 73
    label "Wei Brennan"
    type "author"
    affiliation "University of Toronto"
  ]
  node [
    id 74
    label "Sparse Indexing for Stream Processing"
    type "paper"
    year 2015
    pages 8
  ]
  node [
    id 75
    label "Approximate Indexing for Time Series"
    type "paper"
    year 2015
    pages 24
  ]
  node [
    id 76
    label "Sparse Attention for Stream Processing"
    type "paper"
    year 2016
    pages 9
  ]
  node [
    id 77
    label "Zoe Alvarez"
    type "author"
    affiliation "University of Toronto"
  ]
  node [
    id 78
    label "Robust Embeddings for Time Series"
    type "paper"
    year 2016
    pages 14
  ]
  node [
    id 79
    label "Liam Horvat"
    type "author"
    affiliation "MIT"
  ]
  node [
    id 80
    label "Approximate Indexing for Code Search"
    type "paper"
    year 2016
    pages 8
  ]
  node [
    id 81
    label "Kavya Adeyemi"
    type "author"
    affiliation "Tsinghua"
  ]
  node [
    id 82
    label "Omar Novak"
    type "author"
    affiliation "TU Munich"
  ]
  node [
    id 83
    label "Scalable Embeddings for Query Planning"
    type "paper"
    year 2016
    pages 20
  ]
  node [
    id 84
    label "Scalable Partitioning for Code Search"
    type "paper"
    year 2016
    pages 17
  ]
  node [
    id 85
    label "Approximate Hashing for Code Search"
    type "paper"
    year 2016
    pages 9
  ]
  node [
    id 86
    label "Scalable Hashing for Time Series"
    type "paper"
    year 2016
    pages 13
  ]
  node [
    id 87
    label "Farid Osei"
    type "author"
    affiliation "TU Munich"
  ]
  node [
    id 88
    label "Scalable Attention for Stream Processing"
    type "paper"
    year 2016
    pages 10
  ]
  node [
    id 89
    label "Grace Moreau"
    type "author"
    affiliation "Tsinghua"
  ]
  node [
    id 90
    label "Scalable Attention for Code Search"
    type "paper"
    year 2016
    pages 24
  ]
  node [
    id 91
    label "Federated Indexing for Query Planning"
    type "paper"
    year 2016
    pages 17
  ]
  node [
    id 92
    label "Sparse Sampling for Stream Processing"
    type "paper"
    year 2017
    pages 22
  ]
  node [
    id 93
    label "Federated Hashing for Query Planning"
    type "paper"
    year 2017
    pages 7
  ]
  node [
    id 94
    label "Federated Embeddings for Code Search"
    type "paper"
    year 2017
    pages 13
  ]
  node [
    id 95
    label "Federated Hashing for Entity Resolution"
    type "paper"
    year 2017
    pages 17
  ]
  node [
    id 96
    label "Adaptive Sampling for Code Search"
    type "paper"
    year 2017
    pages 8
  ]
  node [
    id 97
    label "Scalable Hashing for Stream Processing"
    type "paper"
    year 2017
    pages 21
  ]
  node [
    id 98
    label "Federated Embeddings for Stream Processing"
    type "paper"
    year 2017
    pages 9
  ]
  node [
    id 99
    label "Scalable Embeddings for Time Series"
    type "paper"
    year 2017
    pages 17
  ]
  node [
    id 100
    label "Hiro Mehta"
    type "author"
    affiliation "TU Munich"
  ]
  node [
    id 101
    label "Robust Hashing for Entity Resolution"
    type "paper"
    year 2017
    pages 9
  ]
  node [
    id 102
    label "Approximate Sampling for Time Series"
    type "paper"
    year 2018
    pages 9
  ]
  node [
    id 103
    label "Federated Hashing for Code Search"
    type "paper"
    year 2018
    pages 15
  ]
  node [
    id 104
    label "Adaptive Partitioning for Code Search"
    type "paper"
    year 2018
    pages 17
  ]
  node [
    id 105
    label "Sparse Hashing for Stream Processing"
    type "paper"
    year 2018
    pages 19
  ]
  node [
    id 106
    label "Adaptive Embeddings for Code Search"
    type "paper"
    year 2018
    pages 20
  ]
  node [
    id 107
    label "Incremental Embeddings for Time Series"
    type "paper"
    year 2018
    pages 24
  ]
  node [
    id 108
    label "Marco Kowalski"
    type "author"
    affiliation "MIT"
  ]
  node [
    id 109
    label "Scalable Hashing for Query Planning"
    type "paper"
    year 2018
    pages 18
  ]
  node [
    id 110
    label "Sparse Hashing for Time Series"
    type "paper"
    year 2018
    pages 14
  ]
  node [
    id 111
    label "Incremental Embeddings for Entity Resolution"
    type "paper"
    year 2019
    pages 20
  ]
  node [
    id 112
    label "Marco Yilmaz"
    type "author"
    affiliation "MIT"
  ]
  node [
    id 113
    label "Robust Partitioning for Entity Resolution"
    type "paper"
    year 2019
    pages 9
  ]
  node [
    id 114
    label "Bianca Varga"
    type "author"
    affiliation "MIT"
  ]
  node [
    id 115
    label "Robust Partitioning for Stream Processing"
    type "paper"
    year 2019
    pages 12
  ]
  node [
    id 116
    label "Freya Chen"
    type "author"
    affiliation "Tsinghua"
  ]
  node [
    id 117
    label "Sparse Embeddings for Time Series"
    type "paper"
    year 2019
    pages 7
  ]
  node [
    id 118
    label "Adaptive Embeddings for Time Series"
    type "paper"
    year 2019
    pages 23
  ]
  node [
    id 119
    label "Adaptive Indexing for Time Series"
    type "paper"
    year 2019
    pages 21
  ]
  node [
    id 120
    label "Federated Partitioning for Query Planning"
    type "paper"
    year 2019
    pages 8
  ]
  node [
    id 121
    label "Scalable Indexing for Entity Resolution"
    type "paper"
    year 2019
    pages 22
  ]
  node [
    id 122
    label "Adaptive Hashing for Time Series"
    type "paper"
    year 2019
    pages 21
  ]
  node [
    id 123
    label "Kavya Costa"
    type "author"
    affiliation "MIT"
  ]
  node [
    id 124
    label "Adaptive Hashing for Query Planning"
    type "paper"
    year 2020
    pages 18
  ]
  node [
    id 125
    label "Robust Sampling for Stream Processing"
    type "paper"
    year 2020
    pages 22
  ]
  node [
    id 126
    label "Approximate Embeddings for Time Series"
    type "paper"
    year 2020
    pages 8
  ]
  node [
    id 127
    label "Approximate Hashing for Time Series"
    type "paper"
    year 2020
    pages 19
  ]
  node [
    id 128
    label "Robust Attention for Stream Processing"
    type "paper"
    year 2020
    pages 10
  ]
  node [
    id 129
    label "Kofi Weber"
    type "author"
    affiliation "University of Toronto"
  ]
  node [
    id 130
    label "Sparse Indexing for Query Planning"
    type "paper"
    year 2020
    pages 6
  ]
  node [
    id 131
    label "Sparse Embeddings for Entity Resolution"
    type "paper"
    year 2020
    pages 24
  ]
  node [
    id 132
    label "Federated Indexing for Code Search"
    type "paper"
    year 2020
    pages 21
  ]
  node [
    id 133
    label "Approximate Hashing for Stream Processing"
    type "paper"
    year 2020
    pages 18
  ]
  node [
    id 134
    label "Incremental Partitioning for Code Search"
    type "paper"
    year 2020
    pages 17
  ]
  node [
    id 135
    label "Scalable Sampling for Code Search"
    type "paper"
    year 2021
    pages 10
  ]
  node [
    id 136
    label "Adaptive Attention for Entity Resolution"
    type "paper"
    year 2021
    pages 13
  ]
  node [
    id 137
    label "Sparse Hashing for Query Planning"
    type "paper"
    year 2021
    pages 18
  ]
  node [
    id 138
    label "Incremental Partitioning for Query Planning"
    type "paper"
    year 2021
    pages 20
  ]
  node [
    id 139
    label "Approximate Attention for Stream Processing"
    type "paper"
    year 2021
    pages 11
  ]
  node [
    id 140
    label "Federated Embeddings for Entity Resolution"
    type "paper"
    year 2021
    pages 24
  ]
  node [
    id 141
    label "Incremental Sampling for Query Planning"
    type "paper"
    year 2021
    pages 13
  ]
  node [
    id 142
    label "Adaptive Indexing for Code Search"
    type "paper"
    year 2022
    pages 22
  ]
  node [
    id 143
    label "Scalable Partitioning for Stream Processing"
    type "paper"
    year 2022
    pages 24
  ]
  node [
    id 144
    label "Approximate Attention for Code Search"
    type "paper"
    year 2022
    pages 14
  ]
  node [
    id 145
    label "Scalable Attention for Entity Resolution"
    type "paper"
    year 2022
    pages 21
  ]
  node [
    id 146
    label "Scalable Hashing for Entity Resolution"
    type "paper"
    year 2022
    pages 7
  ]
  node [
    id 147
    label "Sparse Sampling for Code Search"
    type "paper"
    year 2022
    pages 7
  ]
  node [
    id 148
    label "Approximate Indexing for Stream Processing"
    type "paper"
    year 2022
    pages 15
  ]
  node [
    id 149
    label "Sparse Indexing for Entity Resolution"
    type "paper"
    year 2022
    pages 8
  ]
  node [
    id 150
    label "Sparse Partitioning for Entity Resolution"
    type "paper"
    year 2023
    pages 13
  ]
  node [
    id 151
    label "Incremental Attention for Query Planning"
    type "paper"
    year 2023
    pages 20
  ]
  node [
    id 152
    label "Adaptive Embeddings for Entity Resolution"
    type "paper"
    year 2023
    pages 7
  ]
  node [
    id 153
    label "Approximate Embeddings for Query Planning"
    type "paper"
    year 2023
    pages 11
  ]
  node [
    id 154
    label "Adaptive Embeddings for Stream Processing"
    type "paper"
    year 2023
    pages 7
  ]
  node [
    id 155
    label "Federated Embeddings for Time Series"
    type "paper"
    year 2023
    pages 8
  ]
  node [
    id 156
    label "Incremental Hashing for Code Search"
    type "paper"
    year 2023
    pages 17
  ]
  node [
    id 157
    label "Adaptive Sampling for Query Planning"
    type "paper"
    year 2023
    pages 18
  ]
  node [
    id 158
    label "Federated Attention for Stream Processing"
    type "paper"
    year 2023
    pages 24
  ]
  node [
    id 159
    label "Incremental Partitioning for Time Series"
    type "paper"
    year 2023
    pages 16
  ]
  node [
    id 160
    label "Sparse Partitioning for Time Series"
    type "paper"
    year 2024
    pages 20
  ]
  node [
    id 161
    label "Adaptive Attention for Code Search"
    type "paper"
    year 2024
    pages 22
  ]
  node [
    id 162
    label "Incremental Attention for Stream Processing"
    type "paper"
    year 2024
    pages 19
  ]
  node [
    id 163
    label "Robust Indexing for Code Search"
    type "paper"
    year 2024
    pages 9
  ]
  node [
    id 164
    label "Sparse Sampling for Query Planning"
    type "paper"
    year 2024
    pages 12
  ]
  node [
    id 165
    label "Approximate Hashing for Entity Resolution"
    type "paper"
    year 2024
    pages 11
  ]
  node [
    id 166
    label "Robust Partitioning for Time Series"
    type "paper"
    year 2024
    pages 14
  ]
  node [
    id 167
    label "Federated Sampling for Code Search"
    type "paper"
    year 2024
    pages 18
  ]
  node [
    id 168
    label "Federated Partitioning for Entity Resolution"
    type "paper"
    year 2024
    pages 22
  ]
  edge [
    source 6
    target 4
    relation "published_in"
  ]
  edge [
    source 7
    target 6
    relation "wrote"
  ]
  edge [
    source 7
    target 12
    relation "wrote"
  ]
  edge [
    source 7
    target 71
    relation "wrote"
  ]
  edge [
    source 7
    target 115
    relation "wrote"
  ]
  edge [
    source 7
    target 119
    relation "wrote"
  ]
  edge [
    source 7
    target 122
    relation "wrote"
  ]
  edge [
    source 8
    target 6
    relation "wrote"
  ]
  edge [
    source 8
    target 14
    relation "wrote"
  ]
  edge [
    source 8
    target 75
    relation "wrote"
  ]
  edge [
    source 8
    target 84
    relation "wrote"
  ]
  edge [
    source 8
    target 85
    relation "wrote"
  ]
  edge [
    source 8
    target 90
    relation "wrote"
  ]
  edge [
    source 8
    target 98
    relation "wrote"
  ]
  edge [
    source 8
    target 102
    relation "wrote"
  ]
  edge [
    source 8
    target 132
    relation "wrote"
  ]
  edge [
    source 8
    target 133
    relation "wrote"
  ]
  edge [
    source 8
    target 135
    relation "wrote"
  ]
  edge [
    source 8
    target 153
    relation "wrote"
  ]
  edge [
    source 8
    target 154
    relation "wrote"
  ]
  edge [
    source 8
    target 165
    relation "wrote"
  ]
  edge [
    source 8
    target 167
    relation "wrote"
  ]
  edge [
    source 9
    target 6
    relation "wrote"
  ]
  edge [
    source 9
    target 42
    relation "wrote"
  ]
  edge [
    source 9
    target 60
    relation "wrote"
  ]
  edge [
    source 9
    target 64
    relation "wrote"
  ]
  edge [
    source 9
    target 86
    relation "wrote"
  ]
  edge [
    source 9
    target 110
    relation "wrote"
  ]
  edge [
    source 9
    target 130
    relation "wrote"
  ]
  edge [
    source 9
    target 142
    relation "wrote"
  ]
  edge [
    source 9
    target 161
    relation "wrote"
  ]
  edge [
    source 10
    target 2
    relation "published_in"
  ]
  edge [
    source 11
    target 10
    relation "wrote"
  ]
  edge [
    source 11
    target 86
    relation "wrote"
  ]
  edge [
    source 11
    target 125
    relation "wrote"
  ]
  edge [
    source 11
    target 168
    relation "wrote"
  ]
  edge [
    source 12
    target 3
    relation "published_in"
  ]
  edge [
    source 13
    target 12
    relation "wrote"
  ]
  edge [
    source 13
    target 111
    relation "wrote"
  ]
  edge [
    source 13
    target 124
    relation "wrote"
  ]
  edge [
    source 13
    target 127
    relation "wrote"
  ]
  edge [
    source 13
    target 131
    relation "wrote"
  ]
  edge [
    source 13
    target 134
    relation "wrote"
  ]
  edge [
    source 14
    target 2
    relation "published_in"
  ]
  edge [
    source 15
    target 14
    relation "wrote"
  ]
  edge [
    source 15
    target 36
    relation "wrote"
  ]
  edge [
    source 15
    target 138
    relation "wrote"
  ]
  edge [
    source 15
    target 164
    relation "wrote"
  ]
  edge [
    source 16
    target 4
    relation "published_in"
  ]
  edge [
    source 16
    target 6
    relation "cites"
  ]
  edge [
    source 17
    target 16
    relation "wrote"
  ]
  edge [
    source 17
    target 101
    relation "wrote"
  ]
  edge [
    source 18
    target 16
    relation "wrote"
  ]
  edge [
    source 18
    target 151
    relation "wrote"
  ]
  edge [
    source 18
    target 160
    relation "wrote"
  ]
  edge [
    source 19
    target 5
    relation "published_in"
  ]
  edge [
    source 19
    target 6
    relation "cites"
  ]
  edge [
    source 19
    target 14
    relation "cites"
  ]
  edge [
    source 19
    target 12
    relation "cites"
  ]
  edge [
    source 20
    target 19
    relation "wrote"
  ]
  edge [
    source 20
    target 25
    relation "wrote"
  ]
  edge [
    source 20
    target 39
    relation "wrote"
  ]
  edge [
    source 20
    target 56
    relation "wrote"
  ]
  edge [
    source 20
    target 75
    relation "wrote"
  ]
  edge [
    source 20
    target 78
    relation "wrote"
  ]
  edge [
    source 20
    target 93
    relation "wrote"
  ]
  edge [
    source 20
    target 97
    relation "wrote"
  ]
  edge [
    source 20
    target 106
    relation "wrote"
  ]
  edge [
    source 20
    target 122
    relation "wrote"
  ]
  edge [
    source 20
    target 127
    relation "wrote"
  ]
  edge [
    source 20
    target 142
    relation "wrote"
  ]
  edge [
    source 20
    target 145
    relation "wrote"
  ]
  edge [
    source 20
    target 149
    relation "wrote"
  ]
  edge [
    source 20
    target 162
    relation "wrote"
  ]
  edge [
    source 21
    target 19
    relation "wrote"
  ]
  edge [
    source 21
    target 70
    relation "wrote"
  ]
  edge [
    source 21
    target 74
    relation "wrote"
  ]
  edge [
    source 21
    target 86
    relation "wrote"
  ]
  edge [
    source 21
    target 90
    relation "wrote"
  ]
  edge [
    source 21
    target 96
    relation "wrote"
  ]
  edge [
    source 21
    target 103
    relation "wrote"
  ]
  edge [
    source 21
    target 113
    relation "wrote"
  ]
  edge [
    source 21
    target 125
    relation "wrote"
  ]
  edge [
    source 21
    target 137
    relation "wrote"
  ]
  edge [
    source 21
    target 143
    relation "wrote"
  ]
  edge [
    source 21
    target 146
    relation "wrote"
  ]
  edge [
    source 21
    target 154
    relation "wrote"
  ]
  edge [
    source 21
    target 156
    relation "wrote"
  ]
  edge [
    source 21
    target 163
    relation "wrote"
  ]
  edge [
    source 21
    target 168
    relation "wrote"
  ]
  edge [
    source 22
    target 2
    relation "published_in"
  ]
  edge [
    source 22
    target 10
    relation "cites"
  ]
  edge [
    source 23
    target 22
    relation "wrote"
  ]
  edge [
    source 23
    target 92
    relation "wrote"
  ]
  edge [
    source 23
    target 93
    relation "wrote"
  ]
  edge [
    source 23
    target 140
    relation "wrote"
  ]
  edge [
    source 23
    target 148
    relation "wrote"
  ]
  edge [
    source 23
    target 157
    relation "wrote"
  ]
  edge [
    source 24
    target 22
    relation "wrote"
  ]
  edge [
    source 24
    target 64
    relation "wrote"
  ]
  edge [
    source 24
    target 71
    relation "wrote"
  ]
  edge [
    source 24
    target 102
    relation "wrote"
  ]
  edge [
    source 24
    target 118
    relation "wrote"
  ]
  edge [
    source 24
    target 161
    relation "wrote"
  ]
  edge [
    source 25
    target 5
    relation "published_in"
  ]
  edge [
    source 25
    target 6
    relation "cites"
  ]
  edge [
    source 26
    target 25
    relation "wrote"
  ]
  edge [
    source 26
    target 158
    relation "wrote"
  ]
  edge [
    source 27
    target 25
    relation "wrote"
  ]
  edge [
    source 27
    target 64
    relation "wrote"
  ]
  edge [
    source 27
    target 150
    relation "wrote"
  ]
  edge [
    source 28
    target 25
    relation "wrote"
  ]
  edge [
    source 28
    target 36
    relation "wrote"
  ]
  edge [
    source 28
    target 74
    relation "wrote"
  ]
  edge [
    source 28
    target 138
    relation "wrote"
  ]
  edge [
    source 28
    target 139
    relation "wrote"
  ]
  edge [
    source 28
    target 147
    relation "wrote"
  ]
  edge [
    source 28
    target 167
    relation "wrote"
  ]
  edge [
    source 29
    target 5
    relation "published_in"
  ]
  edge [
    source 29
    target 10
    relation "cites"
  ]
  edge [
    source 29
    target 12
    relation "cites"
  ]
  edge [
    source 30
    target 29
    relation "wrote"
  ]
  edge [
    source 30
    target 47
    relation "wrote"
  ]
  edge [
    source 30
    target 60
    relation "wrote"
  ]
  edge [
    source 30
    target 88
    relation "wrote"
  ]
  edge [
    source 30
    target 105
    relation "wrote"
  ]
  edge [
    source 30
    target 106
    relation "wrote"
  ]
  edge [
    source 30
    target 120
    relation "wrote"
  ]
  edge [
    source 30
    target 147
    relation "wrote"
  ]
  edge [
    source 30
    target 150
    relation "wrote"
  ]
  edge [
    source 30
    target 162
    relation "wrote"
  ]
  edge [
    source 30
    target 163
    relation "wrote"
  ]
  edge [
    source 31
    target 29
    relation "wrote"
  ]
  edge [
    source 31
    target 137
    relation "wrote"
  ]
  edge [
    source 31
    target 144
    relation "wrote"
  ]
  edge [
    source 32
    target 2
    relation "published_in"
  ]
  edge [
    source 32
    target 6
    relation "cites"
  ]
  edge [
    source 32
    target 12
    relation "cites"
  ]
  edge [
    source 33
    target 32
    relation "wrote"
  ]
  edge [
    source 33
    target 72
    relation "wrote"
  ]
  edge [
    source 33
    target 83
    relation "wrote"
  ]
  edge [
    source 33
    target 84
    relation "wrote"
  ]
  edge [
    source 33
    target 85
    relation "wrote"
  ]
  edge [
    source 33
    target 95
    relation "wrote"
  ]
  edge [
    source 33
    target 113
    relation "wrote"
  ]
  edge [
    source 33
    target 135
    relation "wrote"
  ]
  edge [
    source 33
    target 136
    relation "wrote"
  ]
  edge [
    source 33
    target 158
    relation "wrote"
  ]
  edge [
    source 33
    target 161
    relation "wrote"
  ]
  edge [
    source 33
    target 162
    relation "wrote"
  ]
  edge [
    source 34
    target 32
    relation "wrote"
  ]
  edge [
    source 34
    target 68
    relation "wrote"
  ]
  edge [
    source 34
    target 71
    relation "wrote"
  ]
  edge [
    source 34
    target 110
    relation "wrote"
  ]
  edge [
    source 34
    target 128
    relation "wrote"
  ]
  edge [
    source 34
    target 167
    relation "wrote"
  ]
  edge [
    source 35
    target 32
    relation "wrote"
  ]
  edge [
    source 36
    target 1
    relation "published_in"
  ]
  edge [
    source 36
    target 12
    relation "cites"
  ]
  edge [
    source 37
    target 36
    relation "wrote"
  ]
  edge [
    source 37
    target 51
    relation "wrote"
  ]
  edge [
    source 37
    target 57
    relation "wrote"
  ]
  edge [
    source 37
    target 60
    relation "wrote"
  ]
  edge [
    source 37
    target 62
    relation "wrote"
  ]
  edge [
    source 37
    target 68
    relation "wrote"
  ]
  edge [
    source 37
    target 70
    relation "wrote"
  ]
  edge [
    source 37
    target 71
    relation "wrote"
  ]
  edge [
    source 37
    target 90
    relation "wrote"
  ]
  edge [
    source 37
    target 94
    relation "wrote"
  ]
  edge [
    source 37
    target 106
    relation "wrote"
  ]
  edge [
    source 37
    target 117
    relation "wrote"
  ]
  edge [
    source 37
    target 118
    relation "wrote"
  ]
  edge [
    source 37
    target 126
    relation "wrote"
  ]
  edge [
    source 37
    target 147
    relation "wrote"
  ]
  edge [
    source 37
    target 149
    relation "wrote"
  ]
  edge [
    source 37
    target 152
    relation "wrote"
  ]
  edge [
    source 37
    target 153
    relation "wrote"
  ]
  edge [
    source 37
    target 163
    relation "wrote"
  ]
  edge [
    source 38
    target 36
    relation "wrote"
  ]
  edge [
    source 38
    target 85
    relation "wrote"
  ]
  edge [
    source 38
    target 91
    relation "wrote"
  ]
  edge [
    source 38
    target 96
    relation "wrote"
  ]
  edge [
    source 38
    target 168
    relation "wrote"
  ]
  edge [
    source 39
    target 4
    relation "published_in"
  ]
  edge [
    source 39
    target 14
    relation "cites"
  ]
  edge [
    source 39
    target 6
    relation "cites"
  ]
  edge [
    source 39
    target 12
    relation "cites"
  ]
  edge [
    source 40
    target 39
    relation "wrote"
  ]
  edge [
    source 40
    target 93
    relation "wrote"
  ]
  edge [
    source 40
    target 110
    relation "wrote"
  ]
  edge [
    source 40
    target 141
    relation "wrote"
  ]
  edge [
    source 41
    target 39
    relation "wrote"
  ]
  edge [
    source 41
    target 42
    relation "wrote"
  ]
  edge [
    source 41
    target 54
    relation "wrote"
  ]
  edge [
    source 41
    target 138
    relation "wrote"
  ]
  edge [
    source 41
    target 158
    relation "wrote"
  ]
  edge [
    source 41
    target 166
    relation "wrote"
  ]
  edge [
    source 42
    target 1
    relation "published_in"
  ]
  edge [
    source 42
    target 12
    relation "cites"
  ]
  edge [
    source 42
    target 39
    relation "cites"
  ]
  edge [
    source 42
    target 19
    relation "cites"
  ]
  edge [
    source 43
    target 42
    relation "wrote"
  ]
  edge [
    source 43
    target 56
    relation "wrote"
  ]
  edge [
    source 43
    target 76
    relation "wrote"
  ]
  edge [
    source 43
    target 94
    relation "wrote"
  ]
  edge [
    source 43
    target 157
    relation "wrote"
  ]
  edge [
    source 44
    target 3
    relation "published_in"
  ]
  edge [
    source 44
    target 12
    relation "cites"
  ]
  edge [
    source 44
    target 19
    relation "cites"
  ]
  edge [
    source 45
    target 44
    relation "wrote"
  ]
  edge [
    source 45
    target 57
    relation "wrote"
  ]
  edge [
    source 45
    target 125
    relation "wrote"
  ]
  edge [
    source 45
    target 161
    relation "wrote"
  ]
  edge [
    source 46
    target 44
    relation "wrote"
  ]
  edge [
    source 46
    target 62
    relation "wrote"
  ]
  edge [
    source 46
    target 70
    relation "wrote"
  ]
  edge [
    source 46
    target 96
    relation "wrote"
  ]
  edge [
    source 46
    target 121
    relation "wrote"
  ]
  edge [
    source 46
    target 141
    relation "wrote"
  ]
  edge [
    source 46
    target 149
    relation "wrote"
  ]
  edge [
    source 46
    target 155
    relation "wrote"
  ]
  edge [
    source 46
    target 168
    relation "wrote"
  ]
  edge [
    source 47
    target 5
    relation "published_in"
  ]
  edge [
    source 47
    target 29
    relation "cites"
  ]
  edge [
    source 48
    target 47
    relation "wrote"
  ]
  edge [
    source 48
    target 66
    relation "wrote"
  ]
  edge [
    source 48
    target 70
    relation "wrote"
  ]
  edge [
    source 48
    target 109
    relation "wrote"
  ]
  edge [
    source 48
    target 158
    relation "wrote"
  ]
  edge [
    source 48
    target 159
    relation "wrote"
  ]
  edge [
    source 48
    target 164
    relation "wrote"
  ]
  edge [
    source 49
    target 47
    relation "wrote"
  ]
  edge [
    source 49
    target 66
    relation "wrote"
  ]
  edge [
    source 49
    target 68
    relation "wrote"
  ]
  edge [
    source 49
    target 94
    relation "wrote"
  ]
  edge [
    source 49
    target 134
    relation "wrote"
  ]
  edge [
    source 49
    target 140
    relation "wrote"
  ]
  edge [
    source 49
    target 159
    relation "wrote"
  ]
  edge [
    source 50
    target 47
    relation "wrote"
  ]
  edge [
    source 50
    target 51
    relation "wrote"
  ]
  edge [
    source 50
    target 59
    relation "wrote"
  ]
  edge [
    source 51
    target 5
    relation "published_in"
  ]
  edge [
    source 51
    target 16
    relation "cites"
  ]
  edge [
    source 51
    target 29
    relation "cites"
  ]
  edge [
    source 51
    target 6
    relation "cites"
  ]
  edge [
    source 51
    target 25
    relation "cites"
  ]
  edge [
    source 52
    target 51
    relation "wrote"
  ]
  edge [
    source 52
    target 166
    relation "wrote"
  ]
  edge [
    source 53
    target 51
    relation "wrote"
  ]
  edge [
    source 53
    target 107
    relation "wrote"
  ]
  edge [
    source 53
    target 143
    relation "wrote"
  ]
  edge [
    source 54
    target 0
    relation "published_in"
  ]
  edge [
    source 54
    target 32
    relation "cites"
  ]
  edge [
    source 54
    target 25
    relation "cites"
  ]
  edge [
    source 54
    target 19
    relation "cites"
  ]
  edge [
    source 54
    target 39
    relation "cites"
  ]
  edge [
    source 55
    target 54
    relation "wrote"
  ]
  edge [
    source 55
    target 149
    relation "wrote"
  ]
  edge [
    source 56
    target 3
    relation "published_in"
  ]
  edge [
    source 56
    target 25
    relation "cites"
  ]
  edge [
    source 56
    target 39
    relation "cites"
  ]
  edge [
    source 56
    target 14
    relation "cites"
  ]
  edge [
    source 57
    target 0
    relation "published_in"
  ]
  edge [
    source 57
    target 14
    relation "cites"
  ]
  edge [
    source 57
    target 32
    relation "cites"
  ]
  edge [
    source 58
    target 57
    relation "wrote"
  ]
  edge [
    source 58
    target 76
    relation "wrote"
  ]
  edge [
    source 58
    target 94
    relation "wrote"
  ]
  edge [
    source 58
    target 96
    relation "wrote"
  ]
  edge [
    source 58
    target 97
    relation "wrote"
  ]
  edge [
    source 58
    target 106
    relation "wrote"
  ]
  edge [
    source 58
    target 109
    relation "wrote"
  ]
  edge [
    source 58
    target 147
    relation "wrote"
  ]
  edge [
    source 58
    target 150
    relation "wrote"
  ]
  edge [
    source 58
    target 153
    relation "wrote"
  ]
  edge [
    source 59
    target 0
    relation "published_in"
  ]
  edge [
    source 59
    target 16
    relation "cites"
  ]
  edge [
    source 59
    target 32
    relation "cites"
  ]
  edge [
    source 59
    target 14
    relation "cites"
  ]
  edge [
    source 60
    target 0
    relation "published_in"
  ]
  edge [
    source 60
    target 6
    relation "cites"
  ]
  edge [
    source 60
    target 12
    relation "cites"
  ]
  edge [
    source 60
    target 39
    relation "cites"
  ]
  edge [
    source 61
    target 60
    relation "wrote"
  ]
  edge [
    source 61
    target 107
    relation "wrote"
  ]
  edge [
    source 61
    target 110
    relation "wrote"
  ]
  edge [
    source 61
    target 122
    relation "wrote"
  ]
  edge [
    source 61
    target 128
    relation "wrote"
  ]
  edge [
    source 61
    target 153
    relation "wrote"
  ]
  edge [
    source 62
    target 4
    relation "published_in"
  ]
  edge [
    source 62
    target 12
    relation "cites"
  ]
  edge [
    source 62
    target 36
    relation "cites"
  ]
  edge [
    source 62
    target 29
    relation "cites"
  ]
  edge [
    source 62
    target 25
    relation "cites"
  ]
  edge [
    source 62
    target 39
    relation "cites"
  ]
  edge [
    source 63
    target 62
    relation "wrote"
  ]
  edge [
    source 63
    target 95
    relation "wrote"
  ]
  edge [
    source 64
    target 2
    relation "published_in"
  ]
  edge [
    source 64
    target 25
    relation "cites"
  ]
  edge [
    source 64
    target 54
    relation "cites"
  ]
  edge [
    source 64
    target 12
    relation "cites"
  ]
  edge [
    source 65
    target 64
    relation "wrote"
  ]
  edge [
    source 65
    target 133
    relation "wrote"
  ]
  edge [
    source 66
    target 0
    relation "published_in"
  ]
  edge [
    source 66
    target 51
    relation "cites"
  ]
  edge [
    source 66
    target 6
    relation "cites"
  ]
  edge [
    source 66
    target 16
    relation "cites"
  ]
  edge [
    source 66
    target 56
    relation "cites"
  ]
  edge [
    source 67
    target 66
    relation "wrote"
  ]
  edge [
    source 67
    target 137
    relation "wrote"
  ]
  edge [
    source 67
    target 142
    relation "wrote"
  ]
  edge [
    source 68
    target 0
    relation "published_in"
  ]
  edge [
    source 68
    target 14
    relation "cites"
  ]
  edge [
    source 68
    target 44
    relation "cites"
  ]
  edge [
    source 69
    target 68
    relation "wrote"
  ]
  edge [
    source 69
    target 74
    relation "wrote"
  ]
  edge [
    source 69
    target 80
    relation "wrote"
  ]
  edge [
    source 69
    target 137
    relation "wrote"
  ]
  edge [
    source 70
    target 1
    relation "published_in"
  ]
  edge [
    source 70
    target 29
    relation "cites"
  ]
  edge [
    source 70
    target 62
    relation "cites"
  ]
  edge [
    source 70
    target 39
    relation "cites"
  ]
  edge [
    source 71
    target 0
    relation "published_in"
  ]
  edge [
    source 71
    target 59
    relation "cites"
  ]
  edge [
    source 71
    target 32
    relation "cites"
  ]
  edge [
    source 71
    target 25
    relation "cites"
  ]
  edge [
    source 71
    target 29
    relation "cites"
  ]
  edge [
    source 72
    target 1
    relation "published_in"
  ]
  edge [
    source 72
    target 32
    relation "cites"
  ]
  edge [
    source 73
    target 72
    relation "wrote"
  ]
  edge [
    source 73
    target 90
    relation "wrote"
  ]
  edge [
    source 73
    target 148
    relation "wrote"
  ]
  edge [
    source 74
    target 5
    relation "published_in"
  ]
  edge [
    source 74
    target 39
    relation "cites"
  ]
  edge [
    source 74
    target 19
    relation "cites"
  ]
  edge [
    source 75
    target 3
    relation "published_in"
  ]
  edge [
    source 75
    target 56
    relation "cites"
  ]
  edge [
    source 75
    target 22
    relation "cites"
  ]
  edge [
    source 75
    target 51
    relation "cites"
  ]
  edge [
    source 75
    target 32
    relation "cites"
  ]
  edge [
    source 76
    target 5
    relation "published_in"
  ]
  edge [
    source 76
    target 22
    relation "cites"
  ]
  edge [
    source 76
    target 56
    relation "cites"
  ]
  edge [
    source 76
    target 60
    relation "cites"
  ]
  edge [
    source 76
    target 39
    relation "cites"
  ]
  edge [
    source 76
    target 62
    relation "cites"
  ]
  edge [
    source 77
    target 76
    relation "wrote"
  ]
  edge [
    source 77
    target 80
    relation "wrote"
  ]
  edge [
    source 77
    target 103
    relation "wrote"
  ]
  edge [
    source 78
    target 5
    relation "published_in"
  ]
  edge [
    source 78
    target 16
    relation "cites"
  ]
  edge [
    source 79
    target 78
    relation "wrote"
  ]
  edge [
    source 79
    target 138
    relation "wrote"
  ]
  edge [
    source 80
    target 0
    relation "published_in"
  ]
  edge [
    source 80
    target 72
    relation "cites"
  ]
  edge [
    source 81
    target 80
    relation "wrote"
  ]
  edge [
    source 81
    target 134
    relation "wrote"
  ]
  edge [
    source 81
    target 141
    relation "wrote"
  ]
  edge [
    source 82
    target 80
    relation "wrote"
  ]
  edge [
    source 82
    target 85
    relation "wrote"
  ]
  edge [
    source 82
    target 117
    relation "wrote"
  ]
  edge [
    source 82
    target 146
    relation "wrote"
  ]
  edge [
    source 83
    target 3
    relation "published_in"
  ]
  edge [
    source 83
    target 32
    relation "cites"
  ]
  edge [
    source 83
    target 25
    relation "cites"
  ]
  edge [
    source 83
    target 54
    relation "cites"
  ]
  edge [
    source 83
    target 16
    relation "cites"
  ]
  edge [
    source 84
    target 3
    relation "published_in"
  ]
  edge [
    source 84
    target 14
    relation "cites"
  ]
  edge [
    source 84
    target 47
    relation "cites"
  ]
  edge [
    source 84
    target 19
    relation "cites"
  ]
  edge [
    source 84
    target 62
    relation "cites"
  ]
  edge [
    source 84
    target 29
    relation "cites"
  ]
  edge [
    source 85
    target 3
    relation "published_in"
  ]
  edge [
    source 85
    target 62
    relation "cites"
  ]
  edge [
    source 85
    target 6
    relation "cites"
  ]
  edge [
    source 86
    target 1
    relation "published_in"
  ]
  edge [
    source 86
    target 71
    relation "cites"
  ]
  edge [
    source 87
    target 86
    relation "wrote"
  ]
  edge [
    source 87
    target 104
    relation "wrote"
  ]
  edge [
    source 87
    target 160
    relation "wrote"
  ]
  edge [
    source 87
    target 163
    relation "wrote"
  ]
  edge [
    source 88
    target 2
    relation "published_in"
  ]
  edge [
    source 88
    target 71
    relation "cites"
  ]
  edge [
    source 88
    target 6
    relation "cites"
  ]
  edge [
    source 88
    target 19
    relation "cites"
  ]
  edge [
    source 89
    target 88
    relation "wrote"
  ]
  edge [
    source 89
    target 95
    relation "wrote"
  ]
  edge [
    source 89
    target 121
    relation "wrote"
  ]
  edge [
    source 89
    target 135
    relation "wrote"
  ]
  edge [
    source 89
    target 156
    relation "wrote"
  ]
  edge [
    source 90
    target 5
    relation "published_in"
  ]
  edge [
    source 90
    target 10
    relation "cites"
  ]
  edge [
    source 90
    target 56
    relation "cites"
  ]
  edge [
    source 90
    target 59
    relation "cites"
  ]
  edge [
    source 90
    target 72
    relation "cites"
  ]
  edge [
    source 90
    target 70
    relation "cites"
  ]
  edge [
    source 91
    target 0
    relation "published_in"
  ]
  edge [
    source 91
    target 47
    relation "cites"
  ]
  edge [
    source 91
    target 39
    relation "cites"
  ]
  edge [
    source 91
    target 25
    relation "cites"
  ]
  edge [
    source 92
    target 3
    relation "published_in"
  ]
  edge [
    source 92
    target 6
    relation "cites"
  ]
  edge [
    source 92
    target 16
    relation "cites"
  ]
  edge [
    source 92
    target 62
    relation "cites"
  ]
  edge [
    source 92
    target 32
    relation "cites"
  ]
  edge [
    source 93
    target 5
    relation "published_in"
  ]
  edge [
    source 93
    target 56
    relation "cites"
  ]
  edge [
    source 93
    target 54
    relation "cites"
  ]
  edge [
    source 93
    target 6
    relation "cites"
  ]
  edge [
    source 93
    target 47
    relation "cites"
  ]
  edge [
    source 94
    target 3
    relation "published_in"
  ]
  edge [
    source 94
    target 22
    relation "cites"
  ]
  edge [
    source 95
    target 5
    relation "published_in"
  ]
  edge [
    source 95
    target 76
    relation "cites"
  ]
  edge [
    source 96
    target 3
    relation "published_in"
  ]
  edge [
    source 96
    target 29
    relation "cites"
  ]
  edge [
    source 96
    target 75
    relation "cites"
  ]
  edge [
    source 96
    target 12
    relation "cites"
  ]
  edge [
    source 96
    target 56
    relation "cites"
  ]
  edge [
    source 96
    target 39
    relation "cites"
  ]
  edge [
    source 97
    target 1
    relation "published_in"
  ]
  edge [
    source 97
    target 39
    relation "cites"
  ]
  edge [
    source 97
    target 16
    relation "cites"
  ]
  edge [
    source 97
    target 56
    relation "cites"
  ]
  edge [
    source 97
    target 70
    relation "cites"
  ]
  edge [
    source 98
    target 5
    relation "published_in"
  ]
  edge [
    source 98
    target 32
    relation "cites"
  ]
  edge [
    source 98
    target 19
    relation "cites"
  ]
  edge [
    source 98
    target 90
    relation "cites"
  ]
  edge [
    source 98
    target 39
    relation "cites"
  ]
  edge [
    source 99
    target 2
    relation "published_in"
  ]
  edge [
    source 99
    target 90
    relation "cites"
  ]
  edge [
    source 99
    target 71
    relation "cites"
  ]
  edge [
    source 99
    target 54
    relation "cites"
  ]
  edge [
    source 100
    target 99
    relation "wrote"
  ]
  edge [
    source 101
    target 0
    relation "published_in"
  ]
  edge [
    source 101
    target 12
    relation "cites"
  ]
  edge [
    source 101
    target 54
    relation "cites"
  ]
  edge [
    source 101
    target 6
    relation "cites"
  ]
  edge [
    source 101
    target 88
    relation "cites"
  ]
  edge [
    source 102
    target 5
    relation "published_in"
  ]
  edge [
    source 102
    target 94
    relation "cites"
  ]
  edge [
    source 102
    target 70
    relation "cites"
  ]
  edge [
    source 102
    target 92
    relation "cites"
  ]
  edge [
    source 102
    target 60
    relation "cites"
  ]
  edge [
    source 102
    target 90
    relation "cites"
  ]
  edge [
    source 103
    target 4
    relation "published_in"
  ]
  edge [
    source 103
    target 90
    relation "cites"
  ]
  edge [
    source 103
    target 39
    relation "cites"
  ]
  edge [
    source 103
    target 92
    relation "cites"
  ]
  edge [
    source 104
    target 5
    relation "published_in"
  ]
  edge [
    source 104
    target 39
    relation "cites"
  ]
  edge [
    source 104
    target 75
    relation "cites"
  ]
  edge [
    source 104
    target 54
    relation "cites"
  ]
  edge [
    source 104
    target 83
    relation "cites"
  ]
  edge [
    source 104
    target 29
    relation "cites"
  ]
  edge [
    source 105
    target 5
    relation "published_in"
  ]
  edge [
    source 105
    target 12
    relation "cites"
  ]
  edge [
    source 106
    target 2
    relation "published_in"
  ]
  edge [
    source 106
    target 94
    relation "cites"
  ]
  edge [
    source 106
    target 39
    relation "cites"
  ]
  edge [
    source 106
    target 22
    relation "cites"
  ]
  edge [
    source 106
    target 32
    relation "cites"
  ]
  edge [
    source 107
    target 2
    relation "published_in"
  ]
  edge [
    source 107
    target 72
    relation "cites"
  ]
  edge [
    source 107
    target 39
    relation "cites"
  ]
  edge [
    source 107
    target 62
    relation "cites"
  ]
  edge [
    source 107
    target 66
    relation "cites"
  ]
  edge [
    source 108
    target 107
    relation "wrote"
  ]
  edge [
    source 109
    target 2
    relation "published_in"
  ]
  edge [
    source 109
    target 39
    relation "cites"
  ]
  edge [
    source 109
    target 75
    relation "cites"
  ]
  edge [
    source 109
    target 22
    relation "cites"
  ]
  edge [
    source 109
    target 6
    relation "cites"
  ]
  edge [
    source 110
    target 3
    relation "published_in"
  ]
  edge [
    source 110
    target 72
    relation "cites"
  ]
  edge [
    source 110
    target 66
    relation "cites"
  ]
  edge [
    source 110
    target 90
    relation "cites"
  ]
  edge [
    source 110
    target 85
    relation "cites"
  ]
  edge [
    source 111
    target 3
    relation "published_in"
  ]
  edge [
    source 111
    target 25
    relation "cites"
  ]
  edge [
    source 111
    target 64
    relation "cites"
  ]
  edge [
    source 112
    target 111
    relation "wrote"
  ]
  edge [
    source 113
    target 4
    relation "published_in"
  ]
  edge [
    source 113
    target 57
    relation "cites"
  ]
  edge [
    source 114
    target 113
    relation "wrote"
  ]
  edge [
    source 114
    target 128
    relation "wrote"
  ]
  edge [
    source 114
    target 133
    relation "wrote"
  ]
  edge [
    source 114
    target 143
    relation "wrote"
  ]
  edge [
    source 114
    target 150
    relation "wrote"
  ]
  edge [
    source 115
    target 0
    relation "published_in"
  ]
  edge [
    source 115
    target 80
    relation "cites"
  ]
  edge [
    source 115
    target 56
    relation "cites"
  ]
  edge [
    source 115
    target 6
    relation "cites"
  ]
  edge [
    source 115
    target 62
    relation "cites"
  ]
  edge [
    source 116
    target 115
    relation "wrote"
  ]
  edge [
    source 116
    target 118
    relation "wrote"
  ]
  edge [
    source 116
    target 145
    relation "wrote"
  ]
  edge [
    source 117
    target 2
    relation "published_in"
  ]
  edge [
    source 117
    target 6
    relation "cites"
  ]
  edge [
    source 117
    target 14
    relation "cites"
  ]
  edge [
    source 117
    target 57
    relation "cites"
  ]
  edge [
    source 117
    target 39
    relation "cites"
  ]
  edge [
    source 118
    target 2
    relation "published_in"
  ]
  edge [
    source 118
    target 75
    relation "cites"
  ]
  edge [
    source 118
    target 83
    relation "cites"
  ]
  edge [
    source 118
    target 39
    relation "cites"
  ]
  edge [
    source 118
    target 76
    relation "cites"
  ]
  edge [
    source 118
    target 97
    relation "cites"
  ]
  edge [
    source 119
    target 1
    relation "published_in"
  ]
  edge [
    source 119
    target 12
    relation "cites"
  ]
  edge [
    source 119
    target 6
    relation "cites"
  ]
  edge [
    source 119
    target 36
    relation "cites"
  ]
  edge [
    source 119
    target 104
    relation "cites"
  ]
  edge [
    source 119
    target 29
    relation "cites"
  ]
  edge [
    source 120
    target 4
    relation "published_in"
  ]
  edge [
    source 120
    target 39
    relation "cites"
  ]
  edge [
    source 120
    target 32
    relation "cites"
  ]
  edge [
    source 120
    target 14
    relation "cites"
  ]
  edge [
    source 120
    target 6
    relation "cites"
  ]
  edge [
    source 121
    target 1
    relation "published_in"
  ]
  edge [
    source 121
    target 104
    relation "cites"
  ]
  edge [
    source 121
    target 62
    relation "cites"
  ]
  edge [
    source 122
    target 5
    relation "published_in"
  ]
  edge [
    source 122
    target 99
    relation "cites"
  ]
  edge [
    source 122
    target 102
    relation "cites"
  ]
  edge [
    source 122
    target 32
    relation "cites"
  ]
  edge [
    source 122
    target 12
    relation "cites"
  ]
  edge [
    source 122
    target 6
    relation "cites"
  ]
  edge [
    source 123
    target 122
    relation "wrote"
  ]
  edge [
    source 123
    target 125
    relation "wrote"
  ]
  edge [
    source 123
    target 142
    relation "wrote"
  ]
  edge [
    source 124
    target 1
    relation "published_in"
  ]
  edge [
    source 124
    target 66
    relation "cites"
  ]
  edge [
    source 124
    target 56
    relation "cites"
  ]
  edge [
    source 124
    target 104
    relation "cites"
  ]
  edge [
    source 124
    target 6
    relation "cites"
  ]
  edge [
    source 125
    target 5
    relation "published_in"
  ]
  edge [
    source 125
    target 29
    relation "cites"
  ]
  edge [
    source 125
    target 60
    relation "cites"
  ]
  edge [
    source 125
    target 25
    relation "cites"
  ]
  edge [
    source 126
    target 2
    relation "published_in"
  ]
  edge [
    source 126
    target 32
    relation "cites"
  ]
  edge [
    source 127
    target 1
    relation "published_in"
  ]
  edge [
    source 127
    target 71
    relation "cites"
  ]
  edge [
    source 127
    target 51
    relation "cites"
  ]
  edge [
    source 127
    target 14
    relation "cites"
  ]
  edge [
    source 127
    target 39
    relation "cites"
  ]
  edge [
    source 128
    target 5
    relation "published_in"
  ]
  edge [
    source 128
    target 86
    relation "cites"
  ]
  edge [
    source 129
    target 128
    relation "wrote"
  ]
  edge [
    source 129
    target 157
    relation "wrote"
  ]
  edge [
    source 130
    target 0
    relation "published_in"
  ]
  edge [
    source 130
    target 115
    relation "cites"
  ]
  edge [
    source 130
    target 36
    relation "cites"
  ]
  edge [
    source 130
    target 85
    relation "cites"
  ]
  edge [
    source 130
    target 62
    relation "cites"
  ]
  edge [
    source 130
    target 106
    relation "cites"
  ]
  edge [
    source 131
    target 1
    relation "published_in"
  ]
  edge [
    source 131
    target 14
    relation "cites"
  ]
  edge [
    source 131
    target 16
    relation "cites"
  ]
  edge [
    source 131
    target 6
    relation "cites"
  ]
  edge [
    source 131
    target 56
    relation "cites"
  ]
  edge [
    source 132
    target 1
    relation "published_in"
  ]
  edge [
    source 132
    target 115
    relation "cites"
  ]
  edge [
    source 132
    target 76
    relation "cites"
  ]
  edge [
    source 132
    target 25
    relation "cites"
  ]
  edge [
    source 133
    target 5
    relation "published_in"
  ]
  edge [
    source 133
    target 29
    relation "cites"
  ]
  edge [
    source 133
    target 75
    relation "cites"
  ]
  edge [
    source 133
    target 93
    relation "cites"
  ]
  edge [
    source 134
    target 5
    relation "published_in"
  ]
  edge [
    source 134
    target 6
    relation "cites"
  ]
  edge [
    source 134
    target 12
    relation "cites"
  ]
  edge [
    source 134
    target 75
    relation "cites"
  ]
  edge [
    source 135
    target 1
    relation "published_in"
  ]
  edge [
    source 135
    target 71
    relation "cites"
  ]
  edge [
    source 135
    target 16
    relation "cites"
  ]
  edge [
    source 135
    target 134
    relation "cites"
  ]
  edge [
    source 136
    target 5
    relation "published_in"
  ]
  edge [
    source 136
    target 22
    relation "cites"
  ]
  edge [
    source 137
    target 1
    relation "published_in"
  ]
  edge [
    source 137
    target 84
    relation "cites"
  ]
  edge [
    source 137
    target 133
    relation "cites"
  ]
  edge [
    source 137
    target 57
    relation "cites"
  ]
  edge [
    source 137
    target 92
    relation "cites"
  ]
  edge [
    source 137
    target 91
    relation "cites"
  ]
  edge [
    source 138
    target 4
    relation "published_in"
  ]
  edge [
    source 138
    target 19
    relation "cites"
  ]
  edge [
    source 139
    target 5
    relation "published_in"
  ]
  edge [
    source 139
    target 119
    relation "cites"
  ]
  edge [
    source 139
    target 101
    relation "cites"
  ]
  edge [
    source 139
    target 90
    relation "cites"
  ]
  edge [
    source 139
    target 59
    relation "cites"
  ]
  edge [
    source 139
    target 121
    relation "cites"
  ]
  edge [
    source 140
    target 0
    relation "published_in"
  ]
  edge [
    source 140
    target 128
    relation "cites"
  ]
  edge [
    source 140
    target 6
    relation "cites"
  ]
  edge [
    source 140
    target 83
    relation "cites"
  ]
  edge [
    source 141
    target 3
    relation "published_in"
  ]
  edge [
    source 141
    target 12
    relation "cites"
  ]
  edge [
    source 141
    target 94
    relation "cites"
  ]
  edge [
    source 141
    target 60
    relation "cites"
  ]
  edge [
    source 141
    target 78
    relation "cites"
  ]
  edge [
    source 141
    target 98
    relation "cites"
  ]
  edge [
    source 142
    target 4
    relation "published_in"
  ]
  edge [
    source 142
    target 64
    relation "cites"
  ]
  edge [
    source 143
    target 0
    relation "published_in"
  ]
  edge [
    source 143
    target 42
    relation "cites"
  ]
  edge [
    source 143
    target 86
    relation "cites"
  ]
  edge [
    source 143
    target 141
    relation "cites"
  ]
  edge [
    source 144
    target 1
    relation "published_in"
  ]
  edge [
    source 144
    target 105
    relation "cites"
  ]
  edge [
    source 144
    target 68
    relation "cites"
  ]
  edge [
    source 144
    target 111
    relation "cites"
  ]
  edge [
    source 144
    target 70
    relation "cites"
  ]
  edge [
    source 145
    target 5
    relation "published_in"
  ]
  edge [
    source 145
    target 47
    relation "cites"
  ]
  edge [
    source 145
    target 6
    relation "cites"
  ]
  edge [
    source 145
    target 22
    relation "cites"
  ]
  edge [
    source 145
    target 56
    relation "cites"
  ]
  edge [
    source 145
    target 83
    relation "cites"
  ]
  edge [
    source 146
    target 2
    relation "published_in"
  ]
  edge [
    source 146
    target 39
    relation "cites"
  ]
  edge [
    source 146
    target 95
    relation "cites"
  ]
  edge [
    source 146
    target 71
    relation "cites"
  ]
  edge [
    source 146
    target 106
    relation "cites"
  ]
  edge [
    source 146
    target 47
    relation "cites"
  ]
  edge [
    source 147
    target 0
    relation "published_in"
  ]
  edge [
    source 147
    target 29
    relation "cites"
  ]
  edge [
    source 147
    target 51
    relation "cites"
  ]
  edge [
    source 148
    target 2
    relation "published_in"
  ]
  edge [
    source 148
    target 72
    relation "cites"
  ]
  edge [
    source 149
    target 3
    relation "published_in"
  ]
  edge [
    source 149
    target 111
    relation "cites"
  ]
  edge [
    source 149
    target 83
    relation "cites"
  ]
  edge [
    source 149
    target 119
    relation "cites"
  ]
  edge [
    source 149
    target 12
    relation "cites"
  ]
  edge [
    source 149
    target 125
    relation "cites"
  ]
  edge [
    source 150
    target 0
    relation "published_in"
  ]
  edge [
    source 150
    target 110
    relation "cites"
  ]
  edge [
    source 150
    target 133
    relation "cites"
  ]
  edge [
    source 150
    target 74
    relation "cites"
  ]
  edge [
    source 150
    target 56
    relation "cites"
  ]
  edge [
    source 151
    target 1
    relation "published_in"
  ]
  edge [
    source 151
    target 106
    relation "cites"
  ]
  edge [
    source 151
    target 88
    relation "cites"
  ]
  edge [
    source 151
    target 76
    relation "cites"
  ]
  edge [
    source 151
    target 59
    relation "cites"
  ]
  edge [
    source 151
    target 25
    relation "cites"
  ]
  edge [
    source 152
    target 1
    relation "published_in"
  ]
  edge [
    source 152
    target 103
    relation "cites"
  ]
  edge [
    source 152
    target 122
    relation "cites"
  ]
  edge [
    source 153
    target 1
    relation "published_in"
  ]
  edge [
    source 153
    target 110
    relation "cites"
  ]
  edge [
    source 153
    target 71
    relation "cites"
  ]
  edge [
    source 153
    target 134
    relation "cites"
  ]
  edge [
    source 153
    target 113
    relation "cites"
  ]
  edge [
    source 153
    target 101
    relation "cites"
  ]
  edge [
    source 154
    target 0
    relation "published_in"
  ]
  edge [
    source 154
    target 138
    relation "cites"
  ]
  edge [
    source 154
    target 127
    relation "cites"
  ]
  edge [
    source 155
    target 1
    relation "published_in"
  ]
  edge [
    source 155
    target 72
    relation "cites"
  ]
  edge [
    source 155
    target 121
    relation "cites"
  ]
  edge [
    source 155
    target 141
    relation "cites"
  ]
  edge [
    source 156
    target 1
    relation "published_in"
  ]
  edge [
    source 156
    target 76
    relation "cites"
  ]
  edge [
    source 156
    target 51
    relation "cites"
  ]
  edge [
    source 156
    target 121
    relation "cites"
  ]
  edge [
    source 156
    target 135
    relation "cites"
  ]
  edge [
    source 157
    target 2
    relation "published_in"
  ]
  edge [
    source 157
    target 90
    relation "cites"
  ]
  edge [
    source 157
    target 84
    relation "cites"
  ]
  edge [
    source 157
    target 134
    relation "cites"
  ]
  edge [
    source 158
    target 4
    relation "published_in"
  ]
  edge [
    source 158
    target 6
    relation "cites"
  ]
  edge [
    source 158
    target 120
    relation "cites"
  ]
  edge [
    source 158
    target 86
    relation "cites"
  ]
  edge [
    source 158
    target 110
    relation "cites"
  ]
  edge [
    source 159
    target 0
    relation "published_in"
  ]
  edge [
    source 159
    target 95
    relation "cites"
  ]
  edge [
    source 160
    target 4
    relation "published_in"
  ]
  edge [
    source 160
    target 71
    relation "cites"
  ]
  edge [
    source 160
    target 12
    relation "cites"
  ]
  edge [
    source 160
    target 121
    relation "cites"
  ]
  edge [
    source 161
    target 4
    relation "published_in"
  ]
  edge [
    source 161
    target 12
    relation "cites"
  ]
  edge [
    source 161
    target 127
    relation "cites"
  ]
  edge [
    source 161
    target 29
    relation "cites"
  ]
  edge [
    source 161
    target 101
    relation "cites"
  ]
  edge [
    source 162
    target 5
    relation "published_in"
  ]
  edge [
    source 162
    target 83
    relation "cites"
  ]
  edge [
    source 162
    target 111
    relation "cites"
  ]
  edge [
    source 162
    target 156
    relation "cites"
  ]
  edge [
    source 162
    target 68
    relation "cites"
  ]
  edge [
    source 162
    target 51
    relation "cites"
  ]
  edge [
    source 163
    target 1
    relation "published_in"
  ]
  edge [
    source 163
    target 71
    relation "cites"
  ]
  edge [
    source 164
    target 3
    relation "published_in"
  ]
  edge [
    source 164
    target 131
    relation "cites"
  ]
  edge [
    source 165
    target 1
    relation "published_in"
  ]
  edge [
    source 165
    target 110
    relation "cites"
  ]
  edge [
    source 166
    target 1
    relation "published_in"
  ]
  edge [
    source 166
    target 127
    relation "cites"
  ]
  edge [
    source 166
    target 106
    relation "cites"
  ]
  edge [
    source 167
    target 1
    relation "published_in"
  ]
  edge [
    source 167
    target 78
    relation "cites"
  ]
  edge [
    source 167
    target 105
    relation "cites"
  ]
  edge [
    source 167
    target 36
    relation "cites"
  ]
  edge [
    source 167
    target 25
    relation "cites"
  ]
  edge [
    source 168
    target 5
    relation "published_in"
  ]
  edge [
    source 168
    target 106
    relation "cites"
  ]
]
