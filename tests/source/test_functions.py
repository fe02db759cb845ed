import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labelkit.source import parse
from labelkit.source.functions import find_functions
from labelkit.source.grammars import find, parse_tree

NAMES = [
    (
        "java",
        "class Cart { Cart() {} int total() { return new Sum() { int of() { return 1; } }.of(); }"
        " void add(List<Item> a, int b) {} void add(final Item... a) {} abstract void f();"
        " enum Op { PLUS { void apply() {} } } }",
        "Cart.Cart|Cart.total|Cart.total.of|Cart.add(List<Item>, int)|Cart.add(Item...)|Cart.Op.PLUS.apply",
    ),
    (
        "py",
        "class Cart:\n def total(self):\n  def price(): lambda: 1\n def total(self, a): pass",
        "Cart.total|Cart.total.price|Cart.total#2",
    ),
    (
        "c",
        "int f(void);\nstatic struct a *g(int a) {}\nint (*h(int a))(char) {}\nint (max)(int a) {}",
        "g|h|max",
    ),
    ("c", "int add(a, b)\n int a;\n char *b;\n{ return a; }\nint PREFIX(scan)(int a) {}", "add|PREFIX(scan)"),
    (
        "cpp",
        "namespace shop { class API Cart final : Base<int> { Cart() : a{1}, b(2) {} ~Cart() {}"
        " bool operator<(Cart c) const {} int n{0}; };"
        " template <class T = int> int Cart<T>::add(const Item &a, int b = f(1, 2)) LOCKS(m) {}"
        " auto Cart::add(unsigned int) -> decltype(f()) { struct Local { void g() {} }; } }"
        " TEST(Cart, Adds) {}",
        "Cart.Cart|Cart.~Cart|Cart.operator<|Cart.add(const Item&, int)|Cart.add(unsigned int)"
        "|Cart.add.Local.g|TEST(Cart, Adds)",
    ),
    (
        "cs",
        "namespace Shop { class Cart { int Total { get { return 1; } set; } void Add(int a) { void Log() {} }"
        " void Add(params Item[] a) {} ~Cart() {} public static Cart operator +(Cart a, Cart b) => a; } }",
        "Cart.Total.get|Cart.Add(int)|Cart.Add.Log|Cart.Add(Item[])|Cart.~Cart|Cart.operator+",
    ),
    (
        "js",
        "const f = () => a.map(x => x); Cart.prototype.total = function () {}; class A { g() {} h = () => 1 }"
        " const api = { get() {}, put: function () {} }; run(() => { function inner() {} go(() => 1) });"
        " export default function () {}",
        "f|Cart.total|A.g|A.h|api.get|api.put|<anonymous>|inner|default",
    ),
    ("js", "function $() {} var $on = function () {}", "$|$on"),
    ("ts", "namespace N { export class A { f(a: number): void; f(a: any) {} } }", "N.A.f"),
    (
        "go",
        "package p\nfunc (c *Cart[T]) Total() { add := func() {}; go func() {}() }\nvar f = func() {}",
        "Cart.Total|Cart.Total.add|f",
    ),
    (
        "rs",
        "mod m { impl<T> From<A> for Cart<T> { fn from() {} } trait T { fn f(); fn g() {} } }",
        "m.Cart.from|m.T.g",
    ),
    (
        "rb",
        "module Shop\nclass A::Cart\ndef total?; end\ndef self.of; end\nend\nend",
        "Shop.A.Cart.total?|Shop.A.Cart.of",
    ),
    (
        "php",
        "<?php class Cart { function total() { $f = function () {}; g(function () {}); } }",
        "Cart.total|Cart.total.f",
    ),
    (
        "kt",
        "class Cart {\n constructor() {}\n val n: Int\n get() = 1\n"
        " companion object {\n fun of(a: Int = 1) {}\n"
        " fun of(a: Item?) {}\n }\n}\nfun List<Item>.total() = 1",
        "Cart.constructor|Cart.n.get|Cart.Companion.of(Int)|Cart.Companion.of(Item?)|List.total",
    ),
    (
        "scala",
        "object Cart { def of(a: Int) = 1; def of(a: Item)(b: Int) = 2 }",
        "Cart.of(Int)|Cart.of(Item, Int)",
    ),
]


@pytest.mark.parametrize(("suffix", "text", "names"), NAMES, ids=[row[0] for row in NAMES])
def test_functions_have_qualified_and_distinct_names(suffix, text, names):
    code = parse(f"a.{suffix}", text.encode())
    assert [function.name for function in code.functions] == names.split("|")
    assert not code.misparsed


@pytest.mark.parametrize(
    ("path", "text", "span"),
    [
        ("A.java", b"class A {\n/** Doc */\n@B\nvoid f() {\n}\n}", ("A.f", 2, 4)),
        ("a.py", b"# a\n@b\ndef f():\n  pass\n\nc = 1", ("f", 1, 3)),
        ("a.cpp", b"BEGIN\n\n// a\ntemplate <class T>\nT\nf() {\n}", ("f", 3, 6)),
        ("a.scala", b"object A:\n  def f =\n    1\n\n  val b = 2\n", ("A.f", 1, 2)),
        ("a.kt", b"class A\nprivate constructor() {\n  fun f() {\n  }\n}", ("A.f", 2, 3)),
        ("a.go", b"package p\r\n// a\rfunc f() {\r\n}", ("f", 1, 2)),
    ],
)
def test_a_function_spans_its_lines_as_git_counts_them(path, text, span):
    assert parse(path, text).functions == [span]


def joined(parts):
    return st.lists(parts, max_size=3).map("\n".join)


SIMPLE = st.sampled_from(
    ["a = b ? 1 : 2;", "f(\"{ if\", '}');", "// while {", "int v[] = {1, 2};", "return;"]
)
BLOCKS = [
    "if (a) {%s} else {}",
    "for (;;) {%s}",
    "do {%s\n} while (a);",
    "switch (a) { case 1: ;%s default: ; }",
]
BLOCKS += ["try {%s} catch (...) {}", "g([&](int a) {%s});"]
BODIES = st.recursive(
    joined(SIMPLE),
    lambda inner: joined(st.builds(lambda a, b: a % f"\n{b}\n", st.sampled_from(BLOCKS), inner)),
    max_leaves=6,
)
HEADERS = {
    "void f()": 0,
    "static const char *f(int a, char **b)": 2,
    "std::map<int, int> f(std::pair<int, int> a = {}) noexcept": 1,
    "auto f(void (*g)(int, int), ...) -> int": 2,
    "bool operator()(int a, int b)": 2,
}
FUNCTIONS = st.builds("{} {{\n{}\n}}".format, st.sampled_from(sorted(HEADERS)), BODIES)
DECLARATIONS = st.recursive(
    FUNCTIONS | st.sampled_from(["int g(int a);", "enum class E { A = 1 };", "int v[2] = {1, 2};"]),
    lambda inner: joined(inner).map("struct S : B<int> {{\n{}\n}};".format),
    max_leaves=4,
)


@settings(max_examples=60, derandomize=True)
@given(joined(DECLARATIONS))
def test_c_read_by_its_braces_has_the_grammars_functions(text):
    code = parse("a.cpp", f"namespace n {{\n{text}\n}}".encode())
    root = parse_tree(code.language, code.source)
    decisions = "if_statement for_statement do_statement case_statement catch_clause conditional_expression"
    found = find(code.language, root, scope="", function="function_definition", decision=decisions)
    parsed = find_functions(code.source, found, [], overloading=False)[0]
    assert not code.misparsed
    assert [(f.first, f.last, f.complexity) for f in code.all_functions] == [
        (f.first, f.last, f.complexity) for f in parsed
    ]
    lines = code.source.decode().split("\n")
    assert all(f.parameters == HEADERS[lines[f.first].removesuffix(" {")] for f in code.all_functions)
