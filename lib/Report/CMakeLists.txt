kassay_library(Report
  SOURCES Cases.cpp Changes.cpp Costs.cpp Csv.cpp Html.cpp Json.cpp Matrix.cpp Page.cpp Perfetto.cpp
          Run.cpp Sarif.cpp SolTraces.cpp Standings.cpp Summary.cpp Terminal.cpp Text.cpp
  LINKS KassayBench KassayProfile KassayProject)
