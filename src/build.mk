# The program and the objects that everything else links.

# draco exports a copy of stb_image. Coming first, the system's own is the one that is called.
MODULES := jansson stb tinygltf tinyobjloader_double draco \
    OpenEXR libzstd libxxhash lcms2 libtiff-4 libwebp libwebpdemux expat zlib
EMBREE ?= $(if $(shell echo | $(CC) $(CPPFLAGS) -E -include embree4/rtcore.h - 2>/dev/null \
                       | grep -m1 rtcNewDevice),4,3)
EMBREE := $(EMBREE)
MODULE_FLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(MODULES) 2>/dev/null))
PLAIN_LIBS := -lmeshoptimizer -ldeflate -lembree$(EMBREE) -lstdc++ -lm
LIBS := $(shell $(PKG_CONFIG) --libs $(MODULES) 2>/dev/null) $(PLAIN_LIBS)

ISA_FLAGS := $(if $(ISA),-m$(ISA) -DREFCAST_ISA='"$(ISA)"')
DEFINES := -Isrc -I$(BUILD)/gen -D_GNU_SOURCE -DREFCAST_EMBREE=$(EMBREE) $(MODULE_FLAGS) $(CPPFLAGS)
IS_CLANG := $(findstring clang,$(shell $(CC) --version 2>/dev/null))
# clang warns of each `omp simd` loop that it leaves scalar.
WARNINGS := -Wall -Wextra -Wpedantic -Wshadow $(if $(WERROR),-Werror) $(if $(IS_CLANG),-Wno-pass-failed)
# objcopy cannot make g++'s "unique" symbols local to the static library.
NO_UNIQUE := $(if $(findstring clang,$(shell $(CXX) --version 2>/dev/null)),,-fno-gnu-unique)
# No contraction, so that every instruction set rounds alike. The other two let loops vectorise.
CODE := -fopenmp -fPIC -fvisibility=hidden -ffp-contract=off -fno-math-errno -fno-trapping-math \
        $(ISA_FLAGS) $(SANITIZE)
COMPILE_C = $(CC) -std=c11 $(DEFINES) $(WARNINGS) $(CODE) $(CFLAGS) -MMD -MP
COMPILE_CXX = $(CXX) -std=c++17 $(DEFINES) $(WARNINGS) $(CODE) $(NO_UNIQUE) $(CXXFLAGS) -MMD -MP
# The compiler knows which binutils go with it, for a cross-compilation too.
ifeq ($(origin AR),default)
AR = $(shell $(CC) -print-prog-name=ar)
endif
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)
LINK = $(CC) -fopenmp $(SANITIZE) $(LDFLAGS) -Wl,--as-needed

objects = $(patsubst %,$(BUILD)/obj/%.o,$(1))
CLI_SOURCES := $(sort $(wildcard src/cli/*.c))
LIB_SOURCES := $(filter-out $(CLI_SOURCES) src/vdb/%,$(sort $(wildcard src/*/*.c src/*/*.cpp)))
UNIT_SOURCES := $(sort $(wildcard tests/unit/test_*.c))
UNIT_SUPPORT := $(filter-out $(UNIT_SOURCES),$(wildcard tests/unit/*.c))
UNITS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(UNIT_SOURCES))
INTERNAL := $(BUILD)/obj/internal.a

.PHONY: all demo FORCE
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BUILD)/refcast ## build the program

demo: $(BUILD)/refcast ## render two scenes to build/demo, with previews
	@mkdir -p $(BUILD)/demo
	$< render scenes/room.json -o $(BUILD)/demo/room.exr --preview $(BUILD)/demo/room.png
	$< render scenes/ridges.json -o $(BUILD)/demo/ridges.exr --preview $(BUILD)/demo/ridges.png

# The reader of .vdb files, which refcast runs for a scene that has one.
# It is never sanitized, since it runs under a limit on memory that a sanitizer would pass.
$(call objects,src/vdb/main.cpp): CODE := -fPIE
$(BUILD)/refcast-vdb: $(call objects,src/vdb/main.cpp)
	@$(CXX) $(LDFLAGS) -o $@ $< -lopenvdb -ltbb -lImath

$(BUILD)/refcast: $(call objects,$(CLI_SOURCES)) $(INTERNAL) | $(BUILD)/refcast-vdb
	@$(LINK) -o $@ $^ $(LIBS)

# Time stamps miss a source that is removed, or added with an old date; this list does not.
LIB_PARTS := $(call objects,$(LIB_SOURCES)) $(BUILD)/gen/sources
$(BUILD)/gen/sources: FORCE
	@mkdir -p $(@D)
	@echo '$(LIB_SOURCES)' | cmp -s - $@ || echo '$(LIB_SOURCES)' > $@

$(INTERNAL): $(LIB_PARTS)
	@rm -f $@
	@$(AR) rcs $@ $(filter %.o,$^)

$(BUILD)/tests/%: $(call objects,tests/unit/%.c $(UNIT_SUPPORT)) $(INTERNAL)
	@mkdir -p $(@D)
	@$(LINK) -o $@ $^ $(LIBS) -lcmocka

# A page, script or style sheet in src, as the bytes of a C array: #include "report/report.js.inc".
EMBEDDED := $(patsubst src/%,$(BUILD)/gen/%.inc,$(wildcard src/*/*.html src/*/*.js src/*/*.mjs src/*/*.css))
$(BUILD)/gen/%.inc: src/%
	@mkdir -p $(@D)
	@od -An -v -tu1 $< | sed -E 's/([0-9]+)/\1,/g' > $@

# Each src/cli/command_NAME.c is a command.
COMMANDS := $(patsubst src/cli/command_%.c,COMMAND(%),$(filter src/cli/command_%,$(CLI_SOURCES)))
$(BUILD)/gen/commands.inc: FORCE
	@mkdir -p $(@D)
	@echo '$(COMMANDS)' | cmp -s - $@ || echo '$(COMMANDS)' > $@

# Each EXR names the code that made it, so that a rerun never keeps what other code rendered.
HASHED := $(sort $(LIB_SOURCES) $(filter-out src/cli/%,$(wildcard src/*/*.h)))
$(BUILD)/gen/jobs/source_hash.inc: FORCE
	@mkdir -p $(@D)
	@hash=$$(cat $(HASHED) | sha256sum | sed -E 's/(.{16}).*/"\1"/') && test -n "$$hash" && \
	    { echo "$$hash" | cmp -s - $@ || echo "$$hash" > $@; }
GENERATED := $(EMBEDDED) $(BUILD)/gen/commands.inc $(BUILD)/gen/jobs/source_hash.inc

# Objects are made again when the compiler or its options change. A new record is dated long ago,
# so that it does not count as a change.
SETTINGS := $(strip $(CC) $(CXX) $(CPPFLAGS) $(CFLAGS) $(CXXFLAGS) $(ISA) $(EMBREE) $(SANITIZE))
$(BUILD)/gen/settings: export TEXT := $(SETTINGS)
$(BUILD)/gen/settings: FORCE
	@$(PKG_CONFIG) --print-errors --exists $(MODULES) || \
	    { echo 'A library is missing. On Debian and Ubuntu, run: make setup' >&2; exit 1; }
	@mkdir -p $(@D)
	@test -e $@ || { echo "$$TEXT" > $@; touch -d @1 $@; }
	@echo "$$TEXT" | cmp -s - $@ || echo "$$TEXT" > $@

$(BUILD)/obj/%.c.o: %.c $(BUILD)/gen/settings | $(GENERATED)
	@mkdir -p $(@D)
	@echo "CC  $<"
	@$(COMPILE_C) -c -o $@ $<
ifneq ($(IS_CLANG),)
# clang 14 gives a static SIMD_CLONES function a global resolver, so two of one name would clash.
	@$(OBJCOPY) --wildcard --localize-symbol='*.resolver' $@
endif

# tinyexr's PIZ coder shifts bits out of a signed value, which C++20 defines.
$(call objects,src/image/exr_encode.cpp): CODE += -std=c++20

$(BUILD)/obj/%.cpp.o: %.cpp $(BUILD)/gen/settings
	@mkdir -p $(@D)
	@echo "CXX $<"
	@$(COMPILE_CXX) -c -o $@ $<

-include $(wildcard $(BUILD)/obj/*/*/*.d)
