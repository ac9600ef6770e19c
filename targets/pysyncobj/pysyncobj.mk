# Debian compiles Python modules as it installs them. Without that, every node would at each start.
target-pysyncobj: $(BUILD)/packages/.compiled-pysyncobj

$(BUILD)/packages/.compiled-pysyncobj: $(BUILD)/packages/.unpacked-pysyncobj
	/usr/bin/python3 -m compileall -qf --invalidation-mode unchecked-hash \
	    -s $(@D) -p /faultline/packages $(@D)/usr/lib/python3/dist-packages/pysyncobj
	@touch $@
