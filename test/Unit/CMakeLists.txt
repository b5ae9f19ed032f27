find_package(GTest REQUIRED CONFIG)

add_executable(kassay-unit-tests CoreTest.cpp ReadingTest.cpp SupportTest.cpp TimelineTest.cpp)
target_link_libraries(kassay-unit-tests PRIVATE
  KassayDevice KassayFrontend KassaySummary GTest::gmock_main)
