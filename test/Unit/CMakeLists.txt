find_package(GTest REQUIRED CONFIG)

add_executable(kassay-unit-tests CoreTest.cpp ReadingTest.cpp SupportTest.cpp)
target_link_libraries(kassay-unit-tests PRIVATE
  KassayFrontend KassaySummary GTest::gmock_main)
