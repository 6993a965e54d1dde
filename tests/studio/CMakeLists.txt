add_executable(headwise-studio-tests studio.cpp window_test.cpp)
set_target_properties(headwise-studio-tests PROPERTIES AUTOMOC ON)
target_compile_definitions(headwise-studio-tests PRIVATE HEADWISE_FIXTURES="${HEADWISE_FIXTURES}")
target_link_libraries(headwise-studio-tests PRIVATE headwise_studio Qt6::Charts Qt6::Test)

add_test(NAME studio COMMAND headwise-studio-tests)
set_tests_properties(studio PROPERTIES ENVIRONMENT QT_QPA_PLATFORM=offscreen TIMEOUT 600)
