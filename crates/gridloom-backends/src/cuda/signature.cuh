// Spells a kernel's parameters as numbers in a mangled name: 100 x size + 10 x class + passing.
// The classes are other (0), signed (1), unsigned (2) and float (3). A parameter is passed by
// value (0), by pointer to const (1) or by pointer (2). A type with no size has the size 0.

template <class gridloom_T, class = void> struct gridloom_type {
    static constexpr unsigned long long gridloom_number = 0;
};
template <class gridloom_T> struct gridloom_type<gridloom_T, decltype(void(sizeof(gridloom_T)))> {
    static constexpr unsigned long long gridloom_number = 100 * sizeof(gridloom_T);
};
#define GRIDLOOM_TYPE(type, number) \
    template <> struct gridloom_type<type> { \
        static constexpr unsigned long long gridloom_number = number; \
    };
#define GRIDLOOM_INTEGER(type) GRIDLOOM_TYPE(type, 100 * sizeof(type) + ((type)-1 < 0 ? 10 : 20))
GRIDLOOM_TYPE(void, 0)
GRIDLOOM_TYPE(float, 430)
GRIDLOOM_TYPE(double, 830)
GRIDLOOM_INTEGER(bool)
GRIDLOOM_INTEGER(char)
GRIDLOOM_INTEGER(signed char)
GRIDLOOM_INTEGER(unsigned char)
GRIDLOOM_INTEGER(short)
GRIDLOOM_INTEGER(unsigned short)
GRIDLOOM_INTEGER(int)
GRIDLOOM_INTEGER(unsigned)
GRIDLOOM_INTEGER(long)
GRIDLOOM_INTEGER(unsigned long)
GRIDLOOM_INTEGER(long long)
GRIDLOOM_INTEGER(unsigned long long)

template <class gridloom_T> struct gridloom_parameter : gridloom_type<gridloom_T> {};
#define GRIDLOOM_POINTER(qualifiers, passing) \
    template <class gridloom_T> struct gridloom_parameter<qualifiers gridloom_T *> { \
        static constexpr unsigned long long gridloom_number = \
            gridloom_type<gridloom_T>::gridloom_number + passing; \
    };
GRIDLOOM_POINTER(const, 1)
GRIDLOOM_POINTER(const volatile, 1)
GRIDLOOM_POINTER(, 2)
GRIDLOOM_POINTER(volatile, 2)

template <unsigned long long...> struct gridloom_numbers {};
template <class... gridloom_T>
__device__ gridloom_numbers<gridloom_parameter<gridloom_T>::gridloom_number...>
gridloom_signature(void (*)(gridloom_T...));
template <class> __global__ void gridloom_spell() {}
