# Debian compiles Python modules as it installs them. Without that, every node would at each start.
target-pysyncobj: $(BUILD)/packages/.compiled-pysyncobj

$(BUILD)/packages/.compiled-pysyncobj: $(BUILD)/packages/.unpacked-pysyncobj \
                                       targets/pysyncobj/pysyncobj.mk
	/usr/bin/python3 -m compileall -qf --invalidation-mode timestamp \
	    -s $(@D) -p /faultline/packages $(@D)/usr/lib/python3/dist-packages/pysyncobj
	@touch $@
