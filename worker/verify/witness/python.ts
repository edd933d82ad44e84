/** Loaded as `sitecustomize`, before any code of the workspace. It must run on every Python 3 in use. */
export const PYTHON_WITNESS = String.raw`
import atexit, os, sys

HERE = os.path.dirname(os.path.abspath(__file__))
# Tests may end in a temporary folder that is gone.
STARTED_IN = os.getcwd()
PID = os.getpid()
state = {"begun": False, "passed": None, "failed": 0}
originals = (sys.exit, os._exit)


def listed(name):
    with open(os.path.join(HERE, name), "rb") as file:
        return set(os.fsdecode(file.read()).split("\0"))


def record(line):
    with open(os.path.join(HERE, "records"), "ab") as file:
        file.write(os.fsencode(line.replace("\n", " ")) + b"\n")


def inner(filename):
    return os.path.relpath(os.path.join(STARTED_IN, filename), os.environ.get("WITNESS_ROOT", "/workspace"))


def blame(what, filenames):
    changed = listed("changed")
    for path in map(inner, filenames):
        if path in changed:
            return record("problem %s %s" % (path, what))


def end():
    if state["failed"] and (sys.exit, os._exit) != originals:
        record("problem the code under test replaced sys.exit")
    unittest = sys.modules.get("unittest")
    for name in ("TestCase", "TestResult", "TextTestResult", "TestSuite"):
        methods = vars(getattr(unittest, name, object)).values()
        files = {method.__code__.co_filename for method in methods if hasattr(method, "__code__")}
        blame("replaced a part of unittest", files)
    modules = [module for module in list(sys.modules.values()) if type(module) is type(sys)]
    loaders = [vars(module).get("load_tests") for module in modules]
    blame("chose which tests to load", [each.__code__.co_filename for each in loaders if hasattr(each, "__code__")])
    if state["passed"] is not None:
        record("tests %d %d" % (state["passed"], state["failed"]))
    record("end %d" % os.getpid())


# Registered first, so that it runs last: an exit handler that calls os._exit gets there before it.
atexit.register(lambda: state["begun"] and end())


def count(passed, failed):
    state["passed"] = (state["passed"] or 0) + passed
    state["failed"] += failed


def watch(function):
    def watched(*args, **keywords):
        if not state["begun"]:
            state["begun"] = True
            record("begin %d" % os.getpid())
            os.environ["WITNESS_NESTED"] = "1"
        pid = os.getpid()
        try:
            return function(*args, **keywords)
        except SystemExit:
            files, trace = [], sys.exc_info()[2]
            while trace and pid == os.getpid():
                files.append(trace.tb_frame.f_code.co_filename)
                trace = trace.tb_next
            blame("exited before the tests had ended", reversed(files))
            # A test may read the agent's file and exec it. The first two frames are ours and the test's own.
            if "<string>" in files[2:]:
                record("problem the code under test exited before the tests had ended")
            raise

    return watched


def forbid(exception):
    construct = exception.__init__

    def checked(self, *args, **keywords):
        frame = sys._getframe(1)
        while frame.f_back and frame.f_globals.get("__name__", "").startswith("_pytest"):
            frame = frame.f_back
        blame("skipped or stopped the tests", [frame.f_code.co_filename])
        construct(self, *args, **keywords)

    exception.__init__ = checked


def on_unittest(unittest):
    run = watch(unittest.TextTestRunner.run)
    add_success = unittest.TestResult.addSuccess

    def succeeded(self, test):
        self.witnessed = getattr(self, "witnessed", 0) + 1
        add_success(self, test)

    def counted(self, test):
        result = run(self, test)
        failed = len(result.failures) + len(result.errors)
        # A skipped class is not among the tests run, and a custom result may not tell its base of successes.
        count(max(getattr(result, "witnessed", 0), result.testsRun - failed - len(result.skipped)), failed)
        return result

    unittest.TestResult.addSuccess = succeeded
    unittest.TextTestRunner.run = counted
    unittest.TestProgram.__init__ = watch(unittest.TestProgram.__init__)
    forbid(unittest.SkipTest)


def on_pytest(main):
    session = main.wrap_session

    class Counter:
        def pytest_runtest_logreport(self, report):
            count(report.when == "call" and report.passed, report.failed)

        def pytest_collectreport(self, report):
            count(0, report.failed)

    def counted(config, doit):
        if "PYTEST_XDIST_WORKER" in os.environ:
            return session(config, doit)
        count(0, 0)
        config.pluginmanager.register(Counter())
        return watch(session)(config, doit)

    main.wrap_session = counted
    outcomes = sys.modules["_pytest.outcomes"]
    for name in ("Skipped", "XFailed", "Exit"):
        if hasattr(outcomes, name):
            forbid(getattr(outcomes, name))


class AfterImport:
    hooks = {"unittest": on_unittest, "_pytest.main": on_pytest}

    def find_spec(self, name, path=None, target=None):
        if name not in self.hooks:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.loader:
            load = spec.loader.exec_module
            spec.loader.exec_module = lambda module: (load(module), self.hooks[name](module))
        return spec


def run_script(frame, event, _):
    # Python tells nobody where a script's SystemExit came from, so the script is run from here.
    if event == "call" and frame.f_globals.get("__name__") == "__main__":
        sys.setprofile(None)
        try:
            sys.call_tracing(watch(exec), (frame.f_code, frame.f_globals))
        except BaseException as error:
            if os.getpid() == PID and (not isinstance(error, SystemExit) or error.code):
                record("script " + inner(script))
            raise
        raise SystemExit


PathFinder = sys.modules["_frozen_importlib_external"].PathFinder
sys.meta_path.insert(0, AfterImport())
sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != HERE]
own = PathFinder.find_spec("sitecustomize")
if own and own.loader:
    own.loader.exec_module(sys.modules["_frozen_importlib"].module_from_spec(own))

script = getattr(sys, "argv", ["?"])[0]
if "WITNESS_NESTED" not in os.environ and ("-" if script in ("", "-", "-c") else inner(script)) in listed("tests"):
    sys.setprofile(run_script)
`;
